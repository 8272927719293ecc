"""Questions that the owner has put to agents."""
