"""A team that spans machines, on one PostgreSQL."""
