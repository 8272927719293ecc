"""Builds the running program from the settings. Features and platforms are registered here."""
