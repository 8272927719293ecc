"""The command line: its parser, and a module for each command that needs one."""

from sayonce.cli.parser import app, main

__all__ = ["app", "main"]
