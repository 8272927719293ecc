"""One Markdown page for each thing that matters, with what every agent has noted about it."""
