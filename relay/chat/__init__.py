"""What crosses the seam between the relay and a chat platform."""
