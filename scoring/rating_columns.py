"""The columns that tables of judgments share, and the tidying of names typed by hand. It needs no Django."""

import unicodedata
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator

from core.tables import Column, Row, Table, cell_text, header_key, parse_number, quoted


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
COLUMNS = [
    ITEM,
    TASK,
    ARM,
    RATER,
    optional("id"),
    optional("value", "score", "rating", "label", "answer", "grade", "response", "judgment", "分数", "评分"),
    optional("dimension", "criterion", "aspect", "metric", "维度"),
]
NO_RATING = {"na", "n/a", "#n/a", "nan", "null", "-", "–", "—", ".", "not applicable", "cannot judge"}
SUMMARIES = {"total", "totals", "grandtotal", "sum", "mean", "average", "avg", "median"}
REMARKS = {"note", "notes", "comment", "comments", "reason", "remarks", "date", "timestamp", "text", "prompt"}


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


def without_summary(table: Table, warnings: list[str]) -> Iterator[Row]:
    last = None
    for row in table:
        if last:
            yield last
        last = row
    if last and _is_summary(last):
        warnings.append(f"Left out line {last.line}, which sums up the others.")
    elif last:
        yield last


def _is_summary(row: Row) -> bool:
    """A closing row such as "Total", with a word of its own only in its first cell."""
    first, *rest = [text for text in map(cell_text, row.cells) if text] or [""]
    return header_key(first) in SUMMARIES and not any(isinstance(label_key(cell), str) for cell in rest)


def label_key(label: str) -> Hashable:
    try:
        return parse_number(label, ".")
    except ValueError:
        return name_key(label)
