"""The daily briefing: builds a report from the agents' notes and job runs, and posts it."""
