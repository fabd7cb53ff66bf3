"""Reads Label Studio's JSON export. Drafts and predictions are no judgments, so they are never read."""

import re
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

from core.errors import RuleError
from core.tables import Row, Table, cell_text, header_key, quoted
from scoring.judgments import MAX_ACTIVE_SECONDS
from scoring.moving_in.source import Rating, Remarks, Source, SourceTask
from scoring.rating_columns import name_key, optional

COLUMNS = [optional("annotations", "completions"), optional("data"), optional("annotation_id"), optional("lead_time")]
PROMPT_KEYS = ("prompt", "instruction", "question", "task", "query", "input", "text")
OUTPUT_KEYS = ("response", "answer", "output", "completion", "reply", "summary", "text")
ARM_KEYS = ("model", "modelname", "arm", "system", "agent")
RATED = ("rating", "number", "choices")  # each type is also the key of its value
UNNAMED_SIDES = ("Left", "Right")
_SIDES = {"a": 0, "1": 0, "left": 0, "b": 1, "2": 1, "right": 1}
_SIDED = re.compile(r"(.+?)(?:[-_ ](?i:(a|b|left|right))|[-_ ]?(?<!\d)([12])|(?<=[a-z])(A|B|Left|Right))")


def is_export(table: Table) -> bool:
    if table.has("annotation_id") and table.has("lead_time"):
        raise RuleError("This is Label Studio's JSON-MIN or CSV export, which flattens the answers. Export as JSON.")
    return table.has("annotations") and table.has("data")


def read_export(table: Table, default_arm: str) -> Source:
    source = Source("label_studio")
    for row in table:
        key = row.text("id") or str(row.line)
        try:
            _read_task(row, key, default_arm, source)
        except RuleError as refusal:
            source.refuse(f"Task {quoted(key)}: {refusal.message}")
    return source


def _split_side(name: str) -> tuple[str, int | None]:
    """`answer_a`, `answer1` and `answerLeft` are the first of two outputs."""
    if match := _SIDED.fullmatch(name[:200]):
        return match[1], _SIDES[next(filter(None, match.groups()[1:])).lower()]
    return name, None


def _objects(value: Any, what: str) -> list[dict[str, Any]]:
    if not isinstance(value, list | None) or not all(isinstance(entry, dict) for entry in value or []):
        raise RuleError(f"its {what} must be a list of objects.")
    return value or []


def _describe(data: dict[str, Any], is_pair: bool, default_arm: str) -> SourceTask:
    texts = {}
    for name, value in data.items():
        stem, side = _split_side(name)
        texts[header_key(stem), side] = cell_text(value)

    def first(keys: tuple[str, ...], side: int | None = None) -> str:
        return next((text for key in keys if (text := texts.get((key, side)))), "")

    prompt = first(PROMPT_KEYS)
    if not is_pair and not any((key, 0) in texts and (key, 1) in texts for key in (*OUTPUT_KEYS, *ARM_KEYS)):
        output = first(OUTPUT_KEYS)
        return SourceTask(prompt, {first(ARM_KEYS) or default_arm: "" if output == prompt else output})
    arms = [first(ARM_KEYS, side) or unnamed for side, unnamed in enumerate(UNNAMED_SIDES)]
    if name_key(arms[0]) == name_key(arms[1]):
        raise RuleError(f"both of its outputs are of {quoted(arms[0])}, and a comparison needs two arms.")
    return SourceTask(prompt, {arm: first(OUTPUT_KEYS, side) for side, arm in enumerate(arms)})


def _read_task(row: Row, key: str, default_arm: str, source: Source) -> None:
    data = row.raw("data")
    if not isinstance(data, dict):
        raise RuleError('its "data" must be an object.')
    if key in source.tasks:
        raise RuleError("an earlier task has the same id.")
    by_rater = _latest_by_rater(_objects(row.raw("annotations"), '"annotations"'), source)
    results = {rater: _objects(annotation.get("result"), '"result"') for rater, annotation in by_rater.items()}
    is_pair = any(result.get("type") == "pairwise" for found in results.values() for result in found)
    task = source.tasks[key] = _describe(data, is_pair, default_arm)
    for rater, annotation in by_rater.items():
        place = f"Task {quoted(key)}, annotation {quoted(cell_text(annotation.get('id')))}"
        remarks = source.remarks[key, rater] = Remarks(seconds=_seconds(annotation), at=_moment(annotation))
        for result in results[rater]:
            _read_result(result, Rating(place, key, rater, None, "", ""), list(task.outputs), remarks, source)


def _latest_by_rater(annotations: list[dict[str, Any]], source: Source) -> dict[str, dict[str, Any]]:
    kept: dict[str, dict[str, Any]] = {}
    unknown = 0
    for annotation in sorted(annotations, key=lambda entry: _moment(entry) or datetime.min.replace(tzinfo=UTC)):
        reviews = _objects(annotation.get("reviews"), '"reviews"')
        if annotation.get("was_cancelled"):
            source.left_out["Cancelled annotations"] += 1
        elif reviews and max(reviews, key=lambda review: cell_text(review.get("created_at"))).get("accepted") is False:
            source.left_out["Annotations that a reviewer rejected"] += 1
        else:
            if not (rater := _rater(annotation.get("completed_by"))):
                rater = f"Unknown annotator {(unknown := unknown + 1)}"
            if rater in kept:
                source.left_out["Earlier annotations of one task by one annotator"] += 1
            kept[rater] = annotation
    note = "Some annotations name no annotator. They are numbered within each task, so ignore those raters' figures."
    if unknown and note not in source.notes:
        source.notes.append(note)
    return kept


def _rater(who: Any) -> str:
    if isinstance(who, dict):
        who = who.get("email") or who.get("id")
    name = cell_text(who).lower()
    return f"Annotator {name}" if name.isdigit() else name


def _moment(annotation: dict[str, Any]) -> datetime | None:
    with suppress(ValueError, OverflowError):
        moment = datetime.fromisoformat(cell_text(annotation.get("updated_at") or annotation.get("created_at")))
        return moment.replace(tzinfo=moment.tzinfo or UTC).astimezone(UTC)
    return None


def _seconds(annotation: dict[str, Any]) -> int | None:
    seconds = annotation.get("lead_time")
    return round(seconds) if isinstance(seconds, int | float) and 0 <= seconds <= MAX_ACTIVE_SECONDS else None


def _texts(value: Any) -> list[str]:
    return [text for entry in (value if isinstance(value, list) else [value]) if (text := cell_text(entry))]


def _read_result(result: dict[str, Any], blank: Rating, arms: list[str], remarks: Remarks, source: Source) -> None:
    kind, question, value = cell_text(result.get("type")), cell_text(result.get("from_name")), result.get("value")
    if kind not in (*RATED, "textarea", "pairwise"):
        source.left_out[f"Answers of the type {quoted(kind)}"] += 1
    elif not isinstance(value, dict) or not question:
        source.refuse(f'{blank.place}: a result needs a "from_name", and an object as its "value".')
    elif kind == "textarea":
        remarks.comment = "\n\n".join(_texts([remarks.comment, *_texts(value.get("text"))]))
    elif kind == "pairwise":
        selected = cell_text(value.get("selected")).lower()
        if selected not in ("left", "right", "none", ""):
            source.refuse(f"{blank.place}: {quoted(selected)} is neither left nor right.")
        elif remarks.winner:
            source.left_out["Pairwise answers after an annotation's first"] += 1
        elif selected in _SIDES:
            remarks.winner = arms[_SIDES[selected]]
    elif given := ", ".join(_texts(value.get(kind))):
        arm: str | None = arms[0]
        if len(arms) == 2:  # the same question is asked of each output, under two names
            stem, named_side = _split_side(question)
            shown_side = _split_side(cell_text(result.get("to_name")))[1]
            side = named_side if shown_side is None else shown_side
            question, arm = stem if named_side == side else question, None if side is None else arms[side]
        place = f"{blank.place}, question {quoted(question)}"
        source.ratings.append(blank._replace(place=place, arm=arm, question=question, value=given))
