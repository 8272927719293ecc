"""Finds the rules in a Markdown file that the owner already keeps."""
