"""Telegram, through the Bot API and long polling."""
