"""Reads what an agent wrote about its day."""
