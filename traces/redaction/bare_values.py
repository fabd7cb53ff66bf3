"""Tells a setting's unquoted value from code that looks the same."""

import re

_DOTTED = re.compile(r"[A-Za-z\d]+(?:\.[A-Za-z\d]+)+")
_CODE_PART = re.compile(
    r"pass|secret|token|key|pw|cred|auth|hash"
    r"|(?:^|\.)(?:self|this|cls|args?|opts?|options|conf|config|cfg|settings?|env|environ|process|req|request|params?"
    r"|props|data|body|form|input|user|account|row|values?|text|var|local|module|result|z|t|types?|models|yup|joi)(?:\.|$)",
    re.I,
)
# What may stand before a name at the margin: a listing's line number, a diff's sign, and the name's own dotted start.
_MARGIN = re.compile(r"(?:\A|[\n\r]|\\n)(?: *\d+(?:[→\t]|: ?| \| ))?[-+]?(?:(?!self\.|this\.)[\w-]+\.)*\Z")


def is_dotted_secret(value: str) -> bool:
    """As `blue.horse` or `MTk4Nj.Cl2FM.Zn1XV`, where `config.db` and `form.password` are code."""
    if not _DOTTED.fullmatch(value):
        return False
    return len(re.findall(r"\d+", value)) >= 3 or (value.islower() and not _CODE_PART.search(value))


def is_plain_word(value: str) -> bool:
    return value.isalpha() and value[1:].islower() and not _CODE_PART.search(value)


def starts_at_margin(text: str, position: int) -> bool:
    """Settings in an INI or properties file do. Code that sets a password from a variable is mostly indented."""
    start = max(0, position - 80)
    return _MARGIN.search(("\0" if start else "") + text[start:position]) is not None
