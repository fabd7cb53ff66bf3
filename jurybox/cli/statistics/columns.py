"""The columns that tables of judgments share, and the tidying of names typed by hand."""

import unicodedata
from collections import Counter
from collections.abc import Callable, Hashable, Iterable

from core.tables import Column, quoted


def optional(name: str, *aliases: str) -> Column:
    return Column(name, aliases, required=False)


def with_ids(*names: str) -> list[str]:
    return [name + suffix for name in names for suffix in ("", " id", " name")]


ITEM = optional("item", *with_ids("item", "unit", "subject", "sample", "example", "question", "document"))
TASK = optional("task", *with_ids("task"), "任务")
RATER = optional(
    "rater", *with_ids("rater", "annotator", "expert", "worker", "judge", "coder", "reviewer", "observer"), "评分人"
)
ARM = optional("model", *with_ids("model", "arm", "system"), "模型")


def name_key(name: str) -> Hashable:
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split()).rstrip(".") or name


def usual_spellings(
    names: Iterable[str], warnings: list[str], key: Callable[[str], Hashable] = name_key
) -> dict[str, str]:
    """Map each name to the commonest of those that differ from it only in case, spacing or a full stop, and say so."""
    usual: dict[Hashable, str] = {}
    spellings = {name: usual.setdefault(key(name), name) for name, _ in Counter(names).most_common()}
    if merged := [f"{quoted(name)} as {quoted(spelling)}" for name, spelling in spellings.items() if name != spelling]:
        warnings.append(f"Read {', '.join(merged[:5])}{' and others alike' if merged[5:] else ''}.")
    return spellings
