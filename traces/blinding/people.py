"""Takes experts' names out of text that a client reads."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property
from typing import Any

from traces.formats.model import Step

MASK = "[expert]"

_GAP = r"(?:[-_.+ ]|, |%20)?"
# Edges that also hold in scripts without spaces, and after an escaped line break.
_START, _END = r"(?:(?<![A-Za-z])|(?<=\\[nrt]))", r"(?![A-Za-z])"
_SHORTEST_PART = 3


def _unaccented(text: str) -> str:
    return "".join(letter for letter in unicodedata.normalize("NFKD", text) if not unicodedata.combining(letter))


class Person:
    """The full name and e-mail address are masked everywhere.

    A given or family name alone is masked only in prose and with its capital: in code, Page and Long are rarely people.
    """

    def __init__(self, name: str, email: str) -> None:
        spellings = (re.findall(r"[^\s,._+-]+", text) for text in (name, _unaccented(name)))
        self._names = [words for words in spellings if words]
        self._email = email
        mailbox = re.findall(r"[^._+-]+", email.partition("@")[0])
        self._handles = [mailbox] if len(mailbox) > 1 else []
        words = {word.lower() for spelling in self._names for word in spelling}
        self._cues = {email.lower(), *(max(handle, key=len) for handle in self._handles)}
        self._cues |= {word for word in words if len(word) >= _SHORTEST_PART} or words

    def may_be_in(self, lowered: str) -> bool:
        return any(cue in lowered for cue in self._cues)

    @cached_property
    def _whole(self) -> re.Pattern[str]:
        forms = list(self._handles)
        for words in self._names:
            if len(words) > 1:
                forms += [words, [words[0], words[-1]], [words[-1], *words[:-1]], [words[-1], words[0]]]
            elif not words[0].isascii():
                forms.append(words)
        sources = [re.escape(self._email), *(_GAP.join(map(re.escape, words)) for words in forms)]
        return re.compile(f"{_START}(?:{'|'.join(sorted(set(sources), key=_longest_first))}){_END}", re.I)

    @cached_property
    def _part(self) -> re.Pattern[str]:
        parts = {word[0].upper() + word[1:] for words in self._names for word in words if len(word) >= _SHORTEST_PART}
        return re.compile(f"{_START}(?:{'|'.join(sorted(map(re.escape, parts), key=_longest_first)) or '(?!)'}){_END}")

    def without_whole_name(self, text: str) -> str:
        return self._whole.sub(MASK, text)

    def without_parts(self, text: str) -> str:
        return self._part.sub(MASK, text)


def _longest_first(source: str) -> tuple[int, str]:
    return -len(source), source


def without_names(text: str, people: Iterable[Person], *, is_prose: bool = True) -> str:
    lowered = text.lower()
    present = [person for person in people if person.may_be_in(lowered)]
    for person in present:
        text = person.without_whole_name(text)
    for person in present if is_prose else ():
        text = person.without_parts(text)
    return text


TOOL_TEXTS = ("name", "arguments", "subject", "paths", "diff", "output")


class NameMasker:
    def __init__(self, people: Iterable[Person]) -> None:
        self._people = list(people)

    def text(self, text: str, *, is_prose: bool = True) -> str:
        return without_names(text, self._people, is_prose=is_prose)

    def step(self, step: Step) -> Step:
        tool = step.tool and replace(step.tool, **{name: self._code(getattr(step.tool, name)) for name in TOOL_TEXTS})
        return replace(step, text=self.text(step.text), source=self._code(step.source), tool=tool)

    def _code(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {self._code(key): self._code(item) for key, item in value.items()}
        if isinstance(value, list):
            return [self._code(item) for item in value]
        return self.text(value, is_prose=False) if isinstance(value, str) else value
