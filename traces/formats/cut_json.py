"""Closes a JSON document whose end is missing."""

import re

_TOKEN = re.compile(r'"(?:[^"\\]++|\\.)*+"?|([\[{])|([\]}])', re.DOTALL)
_CLOSERS = {"[": "]", "{": "}"}


def closed_early(text: str) -> str | None:
    """The text up to its last whole object or list, with what was still open there closed. None if nothing is open."""
    closers: list[str] = []
    end = depth = 0
    for token in _TOKEN.finditer(text):
        if token[1]:
            closers.append(_CLOSERS[token[1]])
        elif token[2]:
            if len(closers) < 2:
                return None
            closers.pop()
            end, depth = token.end(), len(closers)
    return text[:end] + "".join(reversed(closers[:depth])) if end else None
