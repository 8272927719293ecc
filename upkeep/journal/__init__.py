"""The journal job: writes a daily note for each agent from its conversations and job runs."""
