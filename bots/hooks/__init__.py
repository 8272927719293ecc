"""The relay's side of the hook command that connected runtimes run."""
