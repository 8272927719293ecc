"""What the agents cost, and the jobs that never ran."""
