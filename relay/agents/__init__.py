"""Who the agents are, what they are called, and who can talk to them. Each runtime has a package here."""
