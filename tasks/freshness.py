"""Near-duplicate prompts, by MinHash (Broder, 1997) with one byte kept of each hash."""

import re
import unicodedata
import zlib
from functools import cache
from itertools import islice, pairwise
from typing import Any

from tasks.models import Task

HASHES = 128
SIMILAR = 0.5  # of the word pairs in two prompts, the share that both have

# Chinese and Japanese put no spaces between words, so each of their characters stands for one.
_IDEOGRAPHS = "\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"[{_IDEOGRAPHS}]|[^\W_{_IDEOGRAPHS}]+")
_ASCII_WORDS = bytes(ord(letter.lower() if letter.isalnum() else " ") for letter in map(chr, range(128))).ljust(256)


def _words(prompt: str) -> list[bytes]:
    if prompt.isascii():  # the same words, ten times as fast
        return prompt.encode().translate(_ASCII_WORDS).split()
    return " ".join(_WORD.findall(unicodedata.normalize("NFKC", prompt).casefold())).encode().split()


@cache
def _multipliers() -> Any:
    """They are part of every stored fingerprint, so they must never change."""
    import numpy as np

    return (np.arange(1, HASHES + 1, dtype=np.uint64) ** 3 * np.uint64(0x9E3779B97F4A7C15)) | np.uint64(1)


def fingerprint(prompt: str) -> bytes:
    import numpy as np

    words = _words(prompt)
    pairs = map(b" ".join, pairwise(words)) if len(words) > 1 else words or [prompt.encode()]
    features = np.fromiter(map(zlib.crc32, pairs), np.uint64)
    return ((_multipliers()[:, None] * features).min(axis=1) >> np.uint64(24)).astype(np.uint8).tobytes()


def similarity(first: bytes, second: bytes) -> float:
    return sum(a == b for a, b in zip(first, second, strict=True)) / HASHES


def most_similar(project_id: int, mine: bytes, *, other_than: int | None = None) -> Task | None:
    """The project's nearest earlier task, if it is near enough. The caller decides what the author may be told."""
    import numpy as np

    earlier = Task.objects.filter(project=project_id, purpose=Task.Purpose.WORK).exclude(fingerprint=b"")
    earlier = earlier.exclude(station=Task.Station.WITHDRAWN)
    if other_than:
        earlier = earlier.exclude(pk=other_than)
    rows = earlier.values_list("pk", "fingerprint").iterator()
    best, best_id = SIMILAR, None
    while batch := list(islice(rows, 10_000)):
        theirs = np.frombuffer(b"".join(row[1] for row in batch), np.uint8).reshape(-1, HASHES)
        shares = (theirs == np.frombuffer(mine, np.uint8)).mean(axis=1)
        if shares.max() >= best:
            best, best_id = float(shares.max()), batch[int(shares.argmax())][0]
    return Task.objects.light().get(pk=best_id) if best_id else None
