"""Builds judgments through the real submit."""

import random

from core.outbox import run_due_jobs
from scoring.form import OVERALL, form_of
from scoring.judgments import submit_judgment
from tasks.models import Assignment
from tasks.services import runs
from tests.factories import make_trace

WORDS = (
    "parser cache retry schema import handler timeout fixture query index branch config logger socket buffer "
    "renamed skipped checked rewrote patched traced guessed verified missed reverted early twice cleanly late"
)
_wording = random.Random(0)


def fresh_reason():
    return " ".join(_wording.sample(WORDS.split(), 12)).capitalize() + "."


def end_runs(assignment):
    """Give each of an owner's unfinished runs a trace, and end it."""
    actor = assignment.expert.user
    for run in assignment.runs.filter(is_retried=False, outcome=""):
        if run.trace is None:
            runs.use_trace(run, make_trace(assignment.task.project), actor)
        runs.end_run(actor=actor, assignment_id=assignment.pk, position=run.position, outcome="completed")


def answers_for(assignment, scores=3, *, ranks=None, labels=None, **more):
    """Complete answers, as `judge` would submit them."""
    form = form_of(Assignment.objects.get(pk=assignment.pk))

    def score(run, key):
        return scores(run, key) if callable(scores) else scores.get(key, 3) if isinstance(scores, dict) else scores

    def mean(run, keys):
        numbers = [value for key in keys if isinstance(value := given[run][key], int)]
        return sum(numbers) / len(numbers) if numbers else 3

    def preference(key):
        means = {side: mean(run, keys if key == OVERALL else [key]) for side, run in form.sides.items()}
        order = {side: ranks(run) if ranks and key == OVERALL else -means[side] for side, run in form.sides.items()}
        places = {side: 1 + sum(other < order[side] for other in order.values()) for side in order}
        is_tie = list(places.values()) == [1, 1]
        return {"ranks": places, "tie": ("both_good" if means["A"] >= 3 else "both_bad") if is_tie else ""}

    keys = [dimension.key for dimension in form.dimensions]
    given = {run: {key: score(run, key) for key in keys} for run in form.sides.values()}
    owner = {"result": "accepted", "interventions": 0, "rework_rounds": 0} if form.is_owner else {}
    answers = {
        "runs": {
            side: {
                "scores": {
                    key: {"value": value, "reason": fresh_reason() if value in (1, 5) else ""}
                    for key, value in given[run].items()
                },
                "turns": {str(turn): dict(given[run]) for turn in form.scored_turns(side)},
                "reason": fresh_reason(),
                "labels": {str(step): label for step, label in (labels(run) if labels else {}).items()},
            }
            | owner
            | {key: more[key] for key in ("reason", "citations", *owner) if key in more}
            for side, run in form.sides.items()
        },
        "preferences": {key: preference(key) for key in form.preference_keys},
        "comment": fresh_reason() if form.is_adjudicator else "",
    }
    for_runs = ("reason", "citations", "result", "interventions", "rework_rounds")
    return answers | {key: value for key, value in more.items() if key not in for_runs}


def judge(assignment, scores=3, *, ranks=None, active_seconds=600, **more):
    """Submit a complete judgment and run the jobs that follow.

    `scores` is one value, a dict by dimension key (3 for the rest), or a function of (run, key). `ranks` is a function
    of a run, lowest best; without it preferences follow the scores. `more` takes `comment` and `criteria`; `reason`,
    `citations`, `result`, `interventions` and `rework_rounds` for every run; and `labels`, a function of a run that
    returns {step: "good" or a failure}.
    """
    end_runs(assignment)
    answers = answers_for(assignment, scores, ranks=ranks, **more)
    judgment = submit_judgment(
        actor=assignment.expert.user, assignment_id=assignment.pk, answers=answers, active_seconds=active_seconds
    )
    run_due_jobs()
    assignment.refresh_from_db()
    return judgment
