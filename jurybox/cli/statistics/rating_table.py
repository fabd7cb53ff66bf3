"""Reads ratings from a long or a wide table."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from sys import intern
from typing import IO, Any

import pandas as pd

from core.errors import RuleError
from core.tables import Column, Row, Table, cell_text, header_key, open_table, quoted
from scoring.rating_columns import COLUMNS, NO_RATING, REMARKS, SUMMARIES, label_key, usual_spellings, without_summary

NAME_THE_COLUMNS = "For one rating a row, title the columns item, rater and value, or use --item, --rater and --value."


@dataclass(frozen=True)
class Ratings:
    """`frame` has a row for each rating: item, rater, dimension, task and value."""

    frame: pd.DataFrame
    has_raters: bool
    has_dimensions: bool
    has_tasks: bool
    categories: list[Any] | None
    warnings: list[str]

    def by_dimension(self) -> Iterator[tuple[str, pd.DataFrame]]:
        return iter(self.frame.groupby("dimension"))


@dataclass(frozen=True)
class Layout:
    """Where a row's ids are. In a wide table, the titles of the `values` columns name the `across` role."""

    ids: dict[str, int]
    values: dict[int, str]
    across: str | None


def read_ratings(
    file: IO[bytes], titles: Mapping[str, str | None], *, numeric: bool, categories: Sequence[str] | None = None
) -> Ratings:
    """`titles` names columns by role. Values are numbers if `numeric`, unless `categories` lists them as labels."""
    named = {role: title for role, title in titles.items() if title}
    columns = [Column(title) for title in named.values()] + [column for column in COLUMNS if column.name not in named]
    warnings: list[str] = []
    scale = _Scale(numeric, categories)
    with open_table(file, columns) as table:
        positions = {name: place for name, place in table.positions.items() if name not in named.values()}
        positions |= {role: table.positions[title] for role, title in named.items()}
        rows = without_summary(table, warnings)
        # A long table is known by its header. A wide one is known by its cells, so they are all read first.
        seen = list(islice(rows, 1 if "value" in positions else None))
        layout = _find_layout(table, seen, positions, scale, warnings)
        frame = _collect(chain(seen, rows), layout, scale, warnings)
    roles = {*layout.ids, layout.across}
    _check_repeats(frame, layout, "rater" in roles, warnings)
    if not numeric and not categories:
        frame["value"] = frame["value"].map(usual_spellings(frame["value"], warnings, label_key))
    return Ratings(frame, "rater" in roles, "dimension" in roles, "task" in roles, scale.categories, warnings)


class _Scale:
    """Turns a cell into a value: a number, a listed category, or else the label as typed."""

    def __init__(self, numeric: bool, categories: Sequence[str] | None) -> None:
        labels = [cell_text(label) for label in categories or []]
        keys = [label_key(label) for label in labels]
        self.numeric = numeric and not any(isinstance(key, str) for key in keys)
        self.categories: list[Any] | None = (keys if self.numeric else labels) if categories else None
        self._listed = dict(zip(keys, self.categories or [], strict=True))

    def is_missing(self, text: str) -> bool:
        return text.casefold() in NO_RATING and label_key(text) not in self._listed

    def fits(self, text: str) -> bool:
        key = label_key(text)
        return key in self._listed if self._listed else not (self.numeric and isinstance(key, str))

    def value(self, row: Row, place: int, text: str) -> Any:
        if self._listed:
            if label_key(text) not in self._listed:
                raise row.refuse(place, f"{quoted(text)} is not among the categories")
            return self._listed[label_key(text)]
        if self.numeric and text.replace(" ", "").isalpha():
            raise row.refuse(
                place, f"{quoted(text)} is not a number. For words use --level nominal, or order them with --categories"
            )
        return row.number(place) if self.numeric else text


def _find_layout(
    table: Table, rows: list[Row], positions: dict[str, int], scale: _Scale, warnings: list[str]
) -> Layout:
    if not rows:
        raise RuleError("The table has a header but no ratings.", code="bad_table")
    ids = {role: place for role, place in positions.items() if role not in ("value", "id")}
    others = dict(table.other_columns)
    if not {"item", "task"} & ids.keys():
        if "id" in positions:
            ids["item"] = positions["id"]
        elif "value" not in positions and "rater" not in ids and (corner := _row_names(table, rows)) is not None:
            ids["item"] = corner
            others.pop(corner, None)
        elif "value" in positions or "rater" not in ids or "model" in ids:
            seen = ", ".join([quoted(title) for title in table.titles if title][:12])
            raise RuleError(f"No item column was found among {seen}. {NAME_THE_COLUMNS}", code="missing_column")
    if "value" in positions:
        if "rater" not in ids:
            warnings.append("No rater column was found, so each row counts as another rater's. Name it with --rater.")
        return Layout(ids, {positions["value"]: ""}, None)

    across = "rater" if "rater" not in ids else "dimension" if {"item", "task"} & ids.keys() else "item"
    values = {
        place: title
        for place, title in others.items()
        if header_key(title) not in SUMMARIES | REMARKS and _holds_ratings(rows, place, scale)
    }
    if across == "rater" and not scale.numeric:
        values = _sharing_labels(rows, values)
    if across in ids or len(values) < (1 if across == "dimension" else 2):
        raise RuleError(
            f"No value column was found, nor a column of {'numbers' if scale.numeric else 'ratings'} for each "
            f"{across}. {NAME_THE_COLUMNS} For words, use --level nominal or --categories.",
            code="missing_column",
        )
    left_out = [quoted(title) for place, title in others.items() if place not in values]
    warnings.append(
        f"Read as a wide table, with a column for each {across}: {', '.join(map(quoted, [*values.values()][:8]))}"
        + (" and more." if len(values) > 8 else ".")
        + (f" Left out {', '.join(left_out[:8])}." if left_out else "")
    )
    return Layout(ids, values, across)


def _row_names(table: Table, rows: list[Row]) -> int | None:
    """The first filled column names the items if it has no title, or if it holds words and no word twice."""
    place = next(place for place in range(len(table.titles)) if table.titles[place] or rows[0].text(place))
    names = [row.text(place) for row in rows]
    distinct_words = len(set(names)) == len(names) and isinstance(label_key(names[0]), str)
    return place if not table.titles[place] or distinct_words else None


def _holds_ratings(rows: list[Row], place: int, scale: _Scale) -> bool:
    return any(text and not scale.is_missing(text) and scale.fits(text) for text in (row.text(place) for row in rows))


def _sharing_labels(rows: list[Row], columns: dict[int, str]) -> dict[int, str]:
    """Drop columns of free text, known by having no label in common with the raters, who do share theirs."""
    labels = {place: set(map(label_key, {row.text(place) for row in rows} - {""})) for place in columns}
    uses = Counter(chain.from_iterable(labels.values()))
    sharing = {place: title for place, title in columns.items() if any(uses[label] > 1 for label in labels[place])}
    return sharing or columns


def _collect(rows: Iterable[Row], layout: Layout, scale: _Scale, warnings: list[str]) -> pd.DataFrame:
    values: dict[tuple[int, type, str], Any] = {}
    found = []
    skipped = 0
    for row in rows:
        ids = None
        for place, title in layout.values.items():
            if not (text := row.text(place)):
                skipped += layout.across is None
                continue
            if (key := (place, type(row.cells[place]), text)) not in values:
                values[key] = None if scale.is_missing(text) else scale.value(row, place, text)
            if values[key] is None:
                skipped += 1
                continue
            ids = ids or [intern(row.required_text(position)) for position in layout.ids.values()]
            found.append((*ids, title, values[key]))
    if not found:
        raise RuleError("The table has no ratings: every value is empty.", code="bad_table")
    if skipped:
        warnings.append(f"Values left out as empty or not applicable: {skipped:,}.")

    frame = pd.DataFrame(found, columns=[*layout.ids, layout.across or "title", "value"], dtype=object)
    # The same task under two models is two items.
    first, *rest = (frame[role] for role in ("task", "item", "model") if role in frame)
    frame["item"] = first.str.cat(rest, sep=":") if rest else first
    if "dimension" not in frame:
        return frame.assign(dimension="overall")
    return frame.assign(dimension=frame["dimension"].map(usual_spellings(frame["dimension"], warnings)))


def _check_repeats(frame: pd.DataFrame, layout: Layout, has_raters: bool, warnings: list[str]) -> None:
    if not has_raters or not len(repeats := frame[frame.duplicated(["dimension", "item", "rater"])]):
        return
    item, rater = quoted(repeats["item"].iloc[0]), quoted(repeats["rater"].iloc[0])
    if layout.across in ("rater", "item") and 2 * len(repeats) >= len(frame):
        raise RuleError(
            f"Most rows repeat an id, such as {item if layout.across == 'rater' else rater}, so this is not a table "
            f"with a column for each {layout.across}. {NAME_THE_COLUMNS}",
            code="missing_column",
        )
    warnings.append(f"Repeated ratings of one item by one rater: {len(repeats):,}, first {item} by {rater}. All count.")
