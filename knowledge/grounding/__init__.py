"""Checks that a model's sentence says only what the lines that it cites say."""
