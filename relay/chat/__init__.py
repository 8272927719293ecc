"""The interface between the relay and chat platforms: adapters, messages and replies."""
