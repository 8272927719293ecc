"""What the relay knows about an OpenClaw installation."""
