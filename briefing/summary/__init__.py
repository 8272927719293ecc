"""A model's account of each agent's day: what came of it, and what needs the owner."""
