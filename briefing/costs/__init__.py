"""What the agents cost: /cost, and the briefing's figure and warning."""
