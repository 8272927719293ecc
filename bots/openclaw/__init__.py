"""OpenClaw's own chat windows, reached through our plugin and the `openclaw` program."""
