"""Terminal input and output: prompts, and the reports that several commands share."""
