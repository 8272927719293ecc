"""Reads an OpenClaw installation's config and state, and calls its program and our plugin."""
