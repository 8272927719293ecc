"""Builds the running program from the settings. Features are registered here."""
