"""The agents: their roster, their names, and who can talk to them. Each runtime has a module or package here."""
