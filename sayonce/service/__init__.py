"""Runs `sayonce serve` at every boot, under launchd or systemd."""
