"""What every platform needs of the text that it is sent."""


def encodable(text: str) -> str:
    """An invalid byte in an agent's note arrives here as a lone surrogate, which UTF-8 cannot carry."""
    return text.encode(errors="replace").decode()
