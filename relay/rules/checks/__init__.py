"""Checks: what a program can test of a rule, and the one implementation of those tests. Nothing here is stored."""
