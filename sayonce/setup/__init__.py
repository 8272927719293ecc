"""`sayonce init`: from nothing to a first rule and a test briefing."""
