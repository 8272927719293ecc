"""Answers what an owner says to our bot in plain words."""
