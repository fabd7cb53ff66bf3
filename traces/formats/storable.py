"""Makes values acceptable to any database, JSON parser and UTF-8 file."""

import math
import re
from typing import Any

UNSTORABLE = re.compile("[\0\ud800-\udfff]")
INLINE_MEDIA = re.compile(r"data:(image|audio|video|application)/[\w.+-]{1,60};base64,[A-Za-z0-9+/=]{200,}")


def storable_text(text: str) -> str:
    if "\0" in text or not text.isascii():
        text = UNSTORABLE.sub("\ufffd", text)
    if ";base64," in text:
        text = INLINE_MEDIA.sub(lambda media: "[file]" if media[1] == "application" else f"[{media[1]}]", text)
    return text


def storable(value: Any) -> Any:
    if isinstance(value, str):
        return storable_text(value)
    if isinstance(value, dict):
        return {storable_text(key): storable(item) for key, item in value.items()}
    if isinstance(value, list):
        return [storable(item) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return str(value)
    return value
