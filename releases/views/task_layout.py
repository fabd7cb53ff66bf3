"""Arranges one task's released rows for its page."""

from typing import Any

from releases.archive.tables import Row, Rows
from releases.wording import LABELS


def _worded(row: Row) -> Row:
    return row | {name: LABELS[name].get(row[name], row[name]) for name in LABELS if row.get(name)}


def _where(rows: list[Row], **wanted: Any) -> list[Row]:
    return [_worded(row) for row in rows if all(row[name] == value for name, value in wanted.items())]


def _order(ranks: list[Row], column: str) -> str:
    """Such as "Atlas > Birch = Cedar"."""
    places = sorted({row[column] for row in ranks})
    order = " > ".join(" = ".join(row["arm"] for row in ranks if row[column] == place) for place in places)
    return f"{order} ({ranks[0]['tie'].lower()})" if ranks and ranks[0]["tie"] else order


def lay_out(rows: Rows, rubric: dict[str, Any]) -> dict[str, Any]:
    dimensions = {dimension["key"]: dimension for dimension in rubric["dimensions"]}
    runs = _where(rows["runs"])
    verdicts = []
    for key, dimension in dimensions.items():
        found = {row["run_id"]: row for row in _where(rows["verdicts"], kind="score", dimension=key)}
        if found:
            verdicts.append((dimension, [found.get(run["run_id"]) for run in runs]))
    return {
        "task": _worded(rows["tasks"][0]),
        "runs": runs,
        "verdicts": verdicts,
        "preference": _order(_where(rows["verdicts"], kind="rank", dimension=None), "value"),
        "judgments": [_judgment(row, rows, dimensions) for row in _where(rows["judgments"], is_final=True)],
    }


def _judgment(judgment: Row, rows: Rows, dimensions: dict[str, Row]) -> Row:
    own = {"judgment_id": judgment["judgment_id"]}
    answers = []
    for answer in sorted(_where(rows["run_answers"], **own), key=lambda row: row["run_id"]):
        on = own | {"run_id": answer["run_id"]}
        scores = [row | {"name": dimensions[row["dimension"]]["name"]} for row in _where(rows["scores"], **on)]
        answers.append(
            answer
            | {
                "scores": scores,
                "labels": sorted(_where(rows["step_labels"], **on), key=lambda row: row["step"]),
                "criteria": _where(rows["criteria"], **on),
            }
        )
    return judgment | {"answers": answers, "preference": _order(_where(rows["ranks"], **own, dimension=None), "rank")}
