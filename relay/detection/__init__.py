"""Finds standing corrections in what an owner says to agents and in groups, and proposes them as rules."""
