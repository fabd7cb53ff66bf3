"""The words that a person typed, without what they pasted."""

import re
import unicodedata

MOST_CHARACTERS = 4000
_PASTED = re.compile(r"```.*?(?:```|\Z)|^>[^\n]*|`[^`\n]+`", re.S | re.M)


def typed_words(message: str) -> str:
    text = unicodedata.normalize("NFKC", message[:MOST_CHARACTERS]).lower().replace("\u2019", "'")
    return " ".join(_PASTED.sub(" ", text).replace("'", "").split())
