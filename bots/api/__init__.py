"""The HTTP API, for scripts and for our plugin in OpenClaw."""
