"""The runtimes that `sayonce connect` knows, one module each, and the editing of their hook settings."""
