"""Users' text on a terminal."""


def printable(text: str) -> str:
    """Names may hold anything, terminal escapes too."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)
