"""What the opening prompt says of a conversation, before the agent has acted."""

import re
from dataclasses import dataclass

from analytics.reactions import Category, categorise

_READ_CHARACTERS = 4000
_CODE_BLOCK = re.compile(r"```.*?(```|$)", re.DOTALL)
_CODE = re.compile(r"`[^`\n]{1,200}`|```|Traceback \(most recent call last\)|[;{}]$", re.M)
_HAN = re.compile(r"[\u4e00-\u9fff]")
_OTHER_SCRIPT = re.compile(r"[^\W\d_a-zA-Z\u4e00-\u9fff]")
_LATIN_WORD = re.compile(r"[a-zA-Z]+")


@dataclass(frozen=True, slots=True)
class Opening:
    category: Category
    language: str  # "en", "zh" or "other", told by script, so French may pass for English; empty without words
    prompt_length: int
    prompt_has_code: bool


def read_opening(prompt: str) -> Opening:
    start = prompt[:_READ_CHARACTERS]
    return Opening(categorise(prompt), _language(_CODE_BLOCK.sub(" ", start)), len(prompt), bool(_CODE.search(start)))


def _language(text: str) -> str:
    han, other, words = (len(pattern.findall(text)) for pattern in (_HAN, _OTHER_SCRIPT, _LATIN_WORD))
    if other > (han + words) / 4:
        return "other"
    return "zh" if han > words / 4 else "en" if words else ""
