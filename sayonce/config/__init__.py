"""The home folder and the settings: their schema, and how they are read and saved."""
