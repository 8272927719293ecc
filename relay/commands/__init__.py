"""Commands, written once for every chat and the command line."""
