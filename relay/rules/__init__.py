"""Rules and their append-only history."""
