"""Hands an owner's words to an agent, and brings its answer back."""
