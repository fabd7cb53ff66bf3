"""Reads a ratings table: one rating a row, or a column for each dimension or for each rater."""

from collections import Counter

from core.errors import RuleError
from core.tables import Row, Table, header_key, quoted
from scoring import rating_columns
from scoring.moving_in.source import Rating, Source, SourceTask
from scoring.rating_columns import REMARKS, SUMMARIES, label_key, optional, without_summary

COLUMNS = [
    *rating_columns.COLUMNS,
    optional("reason", "comment", "comments", "note", "notes", "explanation", "rationale", "理由"),
    optional("prompt", "instruction", "problem statement"),
    optional("output", "completion", "reply"),
]
ONE_QUESTION = "Rating"
SHAPE = "Title the columns task, rater and value. Add dimension, model, reason, prompt and output if you have them."


def read_table(table: Table, default_arm: str) -> Source:
    source = Source("table")
    ids = [name for name in ("task", "item") if table.has(name)] or ["id"] * table.has("id")
    if not ids:
        titles = ", ".join([quoted(title) for title in table.titles if title][:12])
        raise RuleError(f"No task column was found among {titles}. {SHAPE}")
    rows = list(without_summary(table, source.notes))
    columns = _value_columns(table, rows, source)
    for row in rows:
        try:
            _read_row(row, ids, columns, default_arm, source)
        except RuleError as refusal:
            source.refuse(refusal.message)
    return source


def _value_columns(table: Table, rows: list[Row], source: Source) -> dict[int, str]:
    """The columns that hold ratings. In a wide table their titles name the dimensions, or else the raters."""
    others = dict(table.other_columns)
    if table.has("value"):
        if not table.has("rater"):
            raise RuleError(f"No rater column was found, so agreement cannot be measured. {SHAPE}")
        columns = {table.positions["value"]: table.titles[table.positions["value"]]}
    else:
        candidates = {place: title for place, title in others.items() if header_key(title) not in SUMMARIES | REMARKS}
        columns = {place: title for place, title in candidates.items() if any(row.text(place) for row in rows)}
        if not table.has("rater"):  # a question can be left out later, but not a rater
            columns = _sharing_values(rows, columns)
        if (table.has("rater") and table.has("dimension")) or len(columns) < (1 if table.has("rater") else 2):
            raise RuleError(f"No value column was found, nor a column for each dimension or rater. {SHAPE}")
        source.notes.append(f"Read with a column for each {'dimension' if table.has('rater') else 'rater'}.")
    if unread := [quoted(title) for place, title in others.items() if place not in columns]:
        source.notes.append(f"These columns are not read: {', '.join(unread[:20])}.")
    return columns


def _sharing_values(rows: list[Row], columns: dict[int, str]) -> dict[int, str]:
    """Raters use one scale, so a column that has no value in common with any other is something else."""
    values = {place: {label_key(text) for text in {row.text(place) for row in rows} if text} for place in columns}
    uses = Counter(value for found in values.values() for value in found)
    return {place: title for place, title in columns.items() if any(uses[value] > 1 for value in values[place])}


def _read_row(row: Row, ids: list[str], columns: dict[int, str], default_arm: str, source: Source) -> None:
    table, filled = row.table, [place for place in columns if row.text(place)]
    if not filled:
        source.left_out["Rows without a rating"] += 1
        return
    key = ":".join(row.required_text(name) for name in ids)
    arm = row.required_text("model") if table.has("model") else default_arm
    task = source.tasks.setdefault(key, SourceTask())
    prompt, output = row.text("prompt"), row.text("output")
    for name, text, earlier in [("prompt", prompt, task.prompt), ("output", output, task.outputs.get(arm))]:
        if text and earlier and text != earlier:
            raise row.refuse(name, f"an earlier row gives task {quoted(key)} another {name}")
    task.prompt, task.outputs[arm] = task.prompt or prompt, task.outputs.get(arm) or output
    for place in filled:
        rater = row.required_text("rater") if table.has("rater") else columns[place]
        if table.has("dimension"):
            question = row.required_text("dimension")
        else:
            question = columns[place] if table.has("rater") and not table.has("value") else ONE_QUESTION
        where = f"Line {row.line}, column {quoted(columns[place])}"
        # Among several raters in one row, nobody knows whose reason it is.
        reason = row.text("reason") if table.has("rater") else ""
        source.ratings.append(Rating(where, key, rater, arm, question, row.text(place), reason))
