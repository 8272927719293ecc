"""Everything that we send waits here, in the database, until its platform has taken it."""
