"""Breaking text into lines."""


def wrap(text: str, width: int) -> list[str]:
    """Fills lines of at most `width` characters. A longer word gets a line of its own."""
    lines = []
    words: list[str] = []
    for word in text.split():
        if words and len(" ".join([*words, word])) > width:
            lines.append(" ".join(words))
            words = []
        words.append(word)
    if words:
        words = []
    return lines
