"""The one check of a judgment's answers, for the workbench and the API alike. docs/workbench.md gives their shape."""

from collections.abc import Collection
from typing import Any

from django.conf import settings

from core.errors import RuleError
from scoring.form import OVERALL, Form
from scoring.models import Dimension, Preference, RunAnswer, Score, StepLabel
from tasks.services.intake import storable

Answers = dict[str, Any]

GOOD = "good"  # a step label is this, or the kind of failure
OWNER_COUNTS = ("interventions", "rework_rounds")
MAX_COUNT = 999
MAX_CRITERIA = 20
MAX_CRITERION_CHARACTERS = 500
MAX_PROBLEMS = 200


def clean_answers(form: Form, answers: object) -> Answers:
    """Return the answers complete, redacted and in one spelling, or refuse with every problem under its path."""
    reader = _Reader(form)
    cleaned = reader.judgment(answers)
    if count := len(reader.problems):
        message = "One answer is missing or not valid." if count == 1 else f"{count} answers are missing or not valid."
        raise RuleError(message, code="invalid", fields=dict(list(reader.problems.items())[:MAX_PROBLEMS]))
    return cleaned


def _is_whole(value: object, low: int, high: int) -> bool:
    return type(value) is int and low <= value <= high


class _Reader:
    def __init__(self, form: Form) -> None:
        self.form = form
        self.problems: dict[str, str] = {}

    def refuse(self, path: str, message: str) -> None:
        self.problems.setdefault(storable_path(path), message)

    def mapping(self, path: str, value: object, keys: Collection[str] | None) -> Answers:
        if not isinstance(value, dict):
            if value is not None:
                self.refuse(path, "This must be a JSON object.")
            return {}
        for key in value if keys is not None else ():
            if key not in (keys or ()):
                self.refuse(f"{path}.{key}", "This form has no such field.")
        return value

    def text(self, path: str, value: object, *, missing: str = "", limit: int | None = None) -> str:
        """`missing` is the message for an empty text, where one is required."""
        limit = limit or settings.MAX_REASON_CHARACTERS
        if not isinstance(value, str | None):
            self.refuse(path, "This must be text.")
        elif value and len(value) > limit:
            self.refuse(path, f"This holds at most {limit:,} characters, and has {len(value):,}.")
        elif value and value.strip():
            return storable(value.strip())
        elif missing:
            self.refuse(path, missing)
        return ""

    def judgment(self, value: object) -> Answers:
        form = self.form
        given = self.mapping("", value, ["runs", "preferences", "criteria", "comment"])
        given_runs = self.mapping("runs", given.get("runs"), form.sides)
        runs = {side: self.run(side, given_runs.get(side)) for side in form.sides}
        given_preferences = self.mapping("preferences", given.get("preferences"), form.preference_keys)
        preferences = {}
        for key in form.preference_keys:
            # Runs cannot be compared on a dimension that one of them has no score for.
            is_optional = key != OVERALL and any(isinstance(run["scores"][key]["value"], str) for run in runs.values())
            if given_preferences.get(key) or not is_optional:
                preferences[key] = self.preference(f"preferences.{key}", given_preferences.get(key))
        missing = "Give the reason for your verdict." if form.is_adjudicator else ""
        return {
            "runs": runs,
            "preferences": preferences,
            "criteria": self.criteria(given.get("criteria")),
            "comment": self.text("comment", given.get("comment"), missing=missing),
        }

    def run(self, side: str, value: object) -> Answers:
        form, path = self.form, f"runs.{side}"
        owner_keys = ["result", *OWNER_COUNTS] if form.is_owner else []
        given = self.mapping(path, value, ["scores", "turns", "reason", "citations", "labels", "trace", *owner_keys])
        scores = self.mapping(f"{path}.scores", given.get("scores"), [d.key for d in form.dimensions])
        missing = "Give a reason for this run." if form.needs_run_reason else ""
        run: Answers = {
            "scores": {d.key: self.score(side, d, scores.get(d.key)) for d in form.dimensions},
            "turns": self.turns(side, given.get("turns")),
            "reason": self.text(f"{path}.reason", given.get("reason"), missing=missing),
            "citations": self.citations(f"{path}.citations", side, given.get("citations")),
            "labels": self.labels(side, given.get("labels")),
        }
        if given.get("trace") not in (None, form.trace_stamp(side)):
            self.refuse(f"{path}.trace", "This trace was replaced after you began. Reload, and check your answers.")
        if form.is_owner:
            run |= {key: given.get(key) for key in owner_keys}
            if run["result"] not in RunAnswer.Result.values:
                self.refuse(f"{path}.result", "Say whether you could use the result.")
            for key in OWNER_COUNTS:
                if not _is_whole(run[key], 0, MAX_COUNT):
                    self.refuse(f"{path}.{key}", f"Give a whole number from 0 to {MAX_COUNT}.")
        return run

    def level(self, path: str, dimension: Dimension, value: Any) -> Any:
        top = len(dimension.levels)
        if _is_whole(value, 1, top) or value in Score.Abstention.values:
            return value
        choices = f'A score is a whole number from 1 to {top}, "not_applicable" or "cannot_judge".'
        self.refuse(path, "Choose a score." if value is None else choices)
        return None

    def score(self, side: str, dimension: Dimension, value: object) -> Answers:
        path = f"runs.{side}.scores.{dimension.key}"
        given = self.mapping(path, value, ["value", "reason", "citations"])
        level = self.level(f"{path}.value", dimension, given.get("value"))
        needs_reason = self.form.needs_extreme_reason and level in (1, len(dimension.levels))
        missing = f"Say why this is a {level}." if needs_reason else ""
        return {
            "value": level,
            "reason": self.text(f"{path}.reason", given.get("reason"), missing=missing),
            "citations": self.citations(f"{path}.citations", side, given.get("citations")),
        }

    def turns(self, side: str, value: object) -> Answers:
        path, dimensions = f"runs.{side}.turns", self.form.dimensions
        turns: Answers = {str(turn): {} for turn in self.form.scored_turns(side)}
        given = self.mapping(path, value, turns)
        for turn in turns:
            levels = self.mapping(f"{path}.{turn}", given.get(turn), [d.key for d in dimensions])
            turns[turn] = {d.key: self.level(f"{path}.{turn}.{d.key}", d, levels.get(d.key)) for d in dimensions}
        return turns

    def no_such_step(self, side: str) -> str:
        count = self.form.step_count(side)
        return f"This trace has steps 1 to {count}." if count else "This run has no trace, so it has no steps."

    def citations(self, path: str, side: str, value: object) -> list[int]:
        if not isinstance(value, list | None):
            self.refuse(path, "This must be a list of step numbers.")
        elif not all(_is_whole(step, 1, self.form.step_count(side)) for step in value or []):
            self.refuse(path, self.no_such_step(side))
        else:
            return sorted(set(value or []))
        return []

    def labels(self, side: str, value: object) -> Answers:
        path, kinds = f"runs.{side}.labels", [GOOD, *StepLabel.Failure.values]
        given = self.mapping(path, value, None)
        steps = {str(step) for step in range(1, self.form.step_count(side) + 1)} if given else set()
        for step, label in given.items():
            if step not in steps:
                self.refuse(f"{path}.{step}", self.no_such_step(side))
            elif label not in kinds:
                self.refuse(f"{path}.{step}", f"A label is one of: {', '.join(kinds)}.")
        return dict(given)

    def preference(self, path: str, value: object) -> Answers:
        sides = self.form.sides
        given = self.mapping(path, value, ["ranks", "tie"])
        places = self.mapping(f"{path}.ranks", given.get("ranks"), sides)
        if not all(_is_whole(places.get(side), 1, len(sides)) for side in sides):
            pair = "Say which run is better, or that they are the same."
            self.refuse(path, pair if len(sides) == 2 else f"Give each run a place from 1 to {len(sides)}.")
            return {}
        # 1, 1, 2 and 2, 2, 3 both mean 1, 1, 3.
        ranks = {side: 1 + sum(places[other] < places[side] for other in sides) for side in sides}
        tie = given.get("tie") or ""
        if len(sides) == 2 and set(ranks.values()) == {1}:
            if tie not in Preference.Tie.values:
                self.refuse(f"{path}.tie", 'For runs that are the same, say "both_good" or "both_bad".')
        elif tie:
            self.refuse(f"{path}.tie", "This is only for two runs that are the same.")
        return {"ranks": ranks, "tie": tie}

    def criteria(self, value: object) -> list[Answers]:
        if not isinstance(value, list | None) or len(value or []) > MAX_CRITERIA:
            self.refuse("criteria", f"This must be a list of at most {MAX_CRITERIA} criteria.")
            return []
        criteria = []
        for index, row in enumerate(value or []):
            path = f"criteria.{index}"
            given = self.mapping(path, row, ["text", "met"])
            met = self.mapping(f"{path}.met", given.get("met"), self.form.sides)
            missing = "Describe this criterion, or remove it." if met else ""
            if text := self.text(f"{path}.text", given.get("text"), missing=missing, limit=MAX_CRITERION_CHARACTERS):
                criteria.append({"text": text, "met": dict(met)})
                for side in self.form.sides:
                    if not isinstance(met.get(side), bool):
                        self.refuse(f"{path}.met.{side}", "Say whether this run met it.")
        return criteria


def storable_path(path: str) -> str:
    """A path can end in a key that the caller made up, which must not break the reply."""
    return path.lstrip(".")[:200].encode(errors="replace").decode() or "answers"
