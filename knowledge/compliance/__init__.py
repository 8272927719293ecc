"""Whether agents keep to the rules: watching their output, recording breaches, and enforcing chosen rules."""
