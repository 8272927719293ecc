"""Safe reads and writes of files that others also write, and the format of our blocks in them."""
