"""Classifies a message as a standing correction or as chat, from word lists."""
