"""The daily backup of the agents' files and our database to a git repository, and restoring from it."""
