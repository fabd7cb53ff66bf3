"""One judgment, read-only, for any page that may show it. It never names its expert."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from string import ascii_uppercase
from typing import Any

from django.db.models import prefetch_related_objects
from django.template.loader import render_to_string
from django.utils.safestring import SafeString

from scoring.models import Dimension, Judgment, Preference, RunAnswer, Score
from tasks.models import Run
from traces.blinding import blind_text

# Prefetch these to show many judgments in a fixed number of queries.
SHOWN_ROWS = ("run_answers", "scores", "preferences", "step_labels", "rubric_version__dimensions")

StepPath = Callable[[int, int], str | None]


def render_judgment(
    judgment: Judgment,
    runs: Mapping[str, Run] | None = None,
    *,
    mask: Sequence[str] | None = None,
    step_path: StepPath | None = None,
    jumps: bool = False,
) -> SafeString:
    """`runs` gives the columns by heading; without it they are A, B and C as the expert saw them.

    With `mask`, the names from `names_to_mask`, it is blind: those are hidden, and so is what only an owner answers.
    A step links to `step_path(run id, step)`. In a workbench panel, pass the sides as `runs` and set `jumps`.
    """
    prefetch_related_objects([judgment], *SHOWN_ROWS)
    answers = {answer.run_id: answer for answer in judgment.run_answers.all()}
    if runs is None:
        headings = {a.run_id: ascii_uppercase[a.side - 1] for a in sorted(answers.values(), key=lambda a: a.side)}
    else:
        headings = {run.pk: heading for heading, run in runs.items() if run.pk in answers}
    shown = ShownJudgment(judgment, headings, mask, step_path)
    dimensions = [d for d in judgment.rubric_version.dimensions.all() if not (d.owner_only and mask is not None)]
    context = {
        "jumps": jumps,
        "headings": list(headings.values()),
        "overall": shown.preference(None),
        "comment": shown.text(judgment.comment),
        "dimensions": [row for dimension in dimensions if (row := shown.dimension(dimension))],
        "runs": [shown.run(answers[run_id], dimensions) for run_id in headings],
        "criteria": [
            {"text": shown.text(row["text"]), "met": [row["met"].get(str(run_id)) for run_id in headings]}
            for row in judgment.criteria
        ],
    }
    return render_to_string("scoring/judgment.html", context)


def describe_preference(preference: Preference, headings: Mapping[int, str]) -> str:
    """Such as "A is better", "Both bad" or "B > A = C"."""
    if preference.tie:
        return preference.get_tie_display()
    places: dict[int, list[str]] = {}
    for run_id, heading in headings.items():
        places.setdefault(preference.ranks[str(run_id)], []).append(heading)
    groups = [" = ".join(places[rank]) for rank in sorted(places)]
    return f"{groups[0]} is better" if len(headings) == len(groups) == 2 else " > ".join(groups)


class ShownJudgment:
    def __init__(
        self, judgment: Judgment, headings: dict[int, str], mask: Sequence[str] | None, step_path: StepPath | None
    ) -> None:
        self.judgment, self.headings, self.mask, self.step_path = judgment, headings, mask, step_path
        self.scores = {(score.run_id, score.dimension_id, score.turn): score for score in judgment.scores.all()}
        self.preferences = {preference.dimension_id: preference for preference in judgment.preferences.all()}

    def text(self, text: str) -> str:
        return text if self.mask is None else blind_text(text, names=self.mask)

    def steps(self, run_id: int, numbers: Iterable[int]) -> list[dict[str, Any]]:
        side, path = self.headings[run_id], self.step_path
        return [{"number": number, "side": side, "path": path and path(run_id, number)} for number in numbers]

    def preference(self, dimension_id: int | None) -> str:
        preference = self.preferences.get(dimension_id)
        return describe_preference(preference, self.headings) if preference and len(self.headings) > 1 else ""

    def score(self, score: Score, dimension: Dimension) -> dict[str, Any]:
        level = dimension.levels[score.value - 1] if score.value else {"label": score.get_abstention_display()}
        return {
            "heading": self.headings[score.run_id],
            "value": score.value,
            "level": level,
            "reason": self.text(score.reason),
            "steps": self.steps(score.run_id, score.citations),
        }

    def dimension(self, dimension: Dimension) -> dict[str, Any] | None:
        scores = [score for run_id in self.headings if (score := self.scores.get((run_id, dimension.pk, None)))]
        if not scores:
            return None
        return {
            "name": dimension.name,
            "scores": [self.score(score, dimension) for score in scores],
            "preference": self.preference(dimension.pk),
        }

    def run(self, answer: RunAnswer, dimensions: list[Dimension]) -> dict[str, Any]:
        run_id = answer.run_id
        turns = sorted({turn for run, _, turn in self.scores if run == run_id and turn})
        scored = [d for d in dimensions if turns and (run_id, d.pk, turns[0]) in self.scores]
        labels = sorted((row for row in self.judgment.step_labels.all() if row.run_id == run_id), key=lambda r: r.step)
        return {
            "heading": self.headings[run_id],
            "reason": self.text(answer.reason),
            "steps": self.steps(run_id, answer.citations),
            "labels": [{"row": label, "steps": self.steps(run_id, [label.step])} for label in labels],
            "owner": answer if answer.result and self.mask is None else None,
            "turn_dimensions": scored,
            "turns": [(turn, [self.scores.get((run_id, d.pk, turn)) for d in scored]) for turn in turns],
        }
