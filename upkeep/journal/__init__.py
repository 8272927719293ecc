"""Writes each agent's day down from its conversations and job runs."""
