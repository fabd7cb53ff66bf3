"""A disputed task's judgments side by side, for whoever settles it. It names no expert, role or arm."""

import hashlib
from collections import Counter
from collections.abc import Mapping
from statistics import median
from typing import Any

from django.db.models import prefetch_related_objects
from django.template.loader import render_to_string
from django.utils.safestring import SafeString

from qa.policy import policy_of
from qa.verdicts.settling import Case, read_case
from scoring.answers import Answers
from scoring.display import SHOWN_ROWS, ShownJudgment, StepPath, render_judgment
from scoring.form import OVERALL, Form, form_of
from scoring.models import Judgment
from scoring.panels import Panel, provide_panel
from scoring.rows import answers_of
from tasks.access import names_to_mask
from tasks.models import Assignment, Run, SeatRole, Task


def render_comparison(
    task: Task, case: Case, runs: Mapping[str, Run], *, step_path: StepPath | None = None, jumps: bool = False
) -> SafeString:
    """What is disputed comes first, with its reasons and cited steps. `runs` are by the letter that the reader sees."""
    judgments = sorted(case.judgments, key=_unrevealing_order)
    prefetch_related_objects(judgments, *SHOWN_ROWS)
    judges = task.assignments.values_list("expert__user__name", "expert__user__email")
    mask = sorted({*names_to_mask(task), *(name for judge in judges for name in judge if name)})
    headings = {run.pk: side for side, run in runs.items()}
    shown = [ShownJudgment(judgment, headings, mask, step_path) for judgment in judgments]
    dimensions = [d for d in judgments[0].rubric_version.dimensions.all() if not d.owner_only]
    scores = [
        {
            "dimension": dimension.name,
            "side": side,
            "is_disputed": (str(run_id), dimension.key) in case.dispute.cells,
            "cells": [one.score(one.scores[run_id, dimension.pk, None], dimension) for one in shown],
        }
        for dimension in dimensions
        for run_id, side in headings.items()
    ]
    answers = [{answer.run_id: answer for answer in judgment.run_answers.all()} for judgment in judgments]
    context = {
        "jumps": jumps,
        "is_comparison": len(runs) > 1,
        "preference_is_disputed": case.dispute.preference,
        "overall": [(one.preference(None), one.text(one.judgment.comment)) for one in shown],
        "scores": sorted(scores, key=lambda row: not row["is_disputed"]),
        "runs": [
            (side, [one.run(own[run_id], dimensions) for one, own in zip(shown, answers, strict=True)])
            for run_id, side in headings.items()
        ],
        "in_full": [render_judgment(j, runs, mask=mask, step_path=step_path, jumps=jumps) for j in judgments],
    }
    return render_to_string("qa/comparison.html", context)


def _unrevealing_order(judgment: Judgment) -> bytes:
    """By time, the owner would always be first."""
    return hashlib.sha256(judgment.assignment_id.bytes).digest()


def agreed_answers(case: Case, form: Form) -> Answers:
    """The form, filled in wherever the judgments agree."""
    given = [answers_of(judgment, form) for judgment in case.judgments]
    answers: Answers = {"runs": {side: {"scores": {}} for side in form.sides}, "preferences": {}}
    open_keys = {key for _, key in case.dispute.cells} | {OVERALL}
    for side, run in form.sides.items():
        for key in (dimension.key for dimension in form.dimensions):
            values = [one["runs"][side]["scores"][key]["value"] for one in given]
            if (str(run.pk), key) not in case.dispute.cells and (value := _middle(values)):
                answers["runs"][side]["scores"][key] = {"value": value}
    for key in form.preference_keys:
        preferences = [one["preferences"][key] for one in given]
        commonest = max(preferences, key=preferences.count)
        if key not in open_keys and 2 * preferences.count(commonest) > len(preferences):
            answers["preferences"][key] = commonest
    return answers


def _middle(values: list[Any]) -> int | str | None:
    """None where the middle lies between two levels, since the form takes only whole ones."""
    if numbers := [value for value in values if isinstance(value, int)]:
        return int(middle) if (middle := median(numbers)) == int(middle) else None
    return Counter(values).most_common(1)[0][0]


@provide_panel
def adjudicators_panel(assignment: Assignment, runs: list[Run]) -> Panel | None:
    if assignment.role != SeatRole.ADJUDICATOR:
        return None
    task, form = assignment.task, form_of(assignment)
    case = read_case(task, policy_of(task.project_id))
    if not case.judgments:
        return None
    html = render_comparison(task, case, form.sides, jumps=True)
    return Panel("The judgments to settle", html, agreed_answers(case, form))
