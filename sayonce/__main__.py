"""Lets `python -m sayonce` stand in for the command."""

from sayonce.cli import main

main()
