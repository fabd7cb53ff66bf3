def fold(text: str) -> str:
    """Lower-case ASCII with "?" for any other character, so that a position in it is the same position in `text`.

    Searching this copy for a literal is many times quicker than a case-insensitive regular expression.
    """
    return text.encode("ascii", "replace").lower().decode("ascii")
