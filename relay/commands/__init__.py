"""Parses and runs commands, and composes their receipts, for every chat and the command line."""
