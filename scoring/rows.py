"""Between answers, which name sides, and a judgment's rows, which name runs."""

from typing import Any

from scoring.answers import GOOD, OWNER_COUNTS, Answers
from scoring.form import OVERALL, Form
from scoring.models import Judgment, Preference, RunAnswer, Score, StepLabel


def _level(value: int | str) -> dict[str, Any]:
    return {"abstention": value} if isinstance(value, str) else {"value": value}


def store_answers(form: Form, answers: Answers, **values: Any) -> Judgment:
    """Write cleaned answers with one insert for each table."""
    assignment, dimensions = form.assignment, {dimension.key: dimension for dimension in form.dimensions}

    def by_run(by_side: Answers) -> Answers:
        return {str(run.pk): by_side[side] for side, run in form.sides.items()}

    judgment = Judgment.objects.create(
        assignment=assignment,
        task=assignment.task,
        expert=assignment.expert,
        role=assignment.role,
        rubric_version_id=form.pin.version_id,
        is_blind=not form.is_owner,
        comment=answers["comment"],
        criteria=[{"text": row["text"], "met": by_run(row["met"])} for row in answers["criteria"]],
        **values,
    )
    run_answers, scores, labels = [], [], []
    for place, (side, run) in enumerate(form.sides.items(), 1):
        given = answers["runs"][side]
        on: dict[str, Any] = {"judgment": judgment, "run": run}
        whole = {key: given[key] for key in ("reason", "citations", "result", *OWNER_COUNTS) if key in given}
        run_answers.append(RunAnswer(**on, side=place, **whole))
        for key, score in given["scores"].items():
            why = {"reason": score["reason"], "citations": score["citations"]}
            scores.append(Score(**on, dimension=dimensions[key], **_level(score["value"]), **why))
        for turn, levels in given["turns"].items():
            scores += [Score(**on, dimension=dimensions[key], turn=int(turn), **_level(levels[key])) for key in levels]
        for step, label in given["labels"].items():
            is_good = label == GOOD
            labels.append(StepLabel(**on, step=int(step), is_good=is_good, failure="" if is_good else label))
    RunAnswer.objects.bulk_create(run_answers)
    Score.objects.bulk_create(scores)
    StepLabel.objects.bulk_create(labels)
    Preference.objects.bulk_create(
        Preference(judgment=judgment, dimension=dimensions.get(key), ranks=by_run(given["ranks"]), tie=given["tie"])
        for key, given in answers["preferences"].items()
    )
    return judgment


def answers_of(judgment: Judgment, form: Form) -> Answers:
    """A judgment in the shape that it was submitted in.

    With the form of another assignment on the same task, it comes in that form's sides and dimensions.
    """
    side_of = {str(run.pk): side for side, run in form.sides.items()}
    keys: dict[int | None, str] = {None: OVERALL, **{dimension.pk: dimension.key for dimension in form.dimensions}}

    def by_side(by_run: Answers) -> Answers:
        return {side: by_run[run_id] for run_id, side in side_of.items() if run_id in by_run}

    runs: Answers = {}
    for answer in judgment.run_answers.all():
        run = {"scores": {}, "turns": {}, "reason": answer.reason, "citations": answer.citations, "labels": {}}
        owner_keys = ("result", *OWNER_COUNTS) if form.is_owner else ()
        runs[str(answer.run_id)] = run | {key: getattr(answer, key) for key in owner_keys}
    for score in judgment.scores.all():
        run, value = runs[str(score.run_id)], score.value or score.abstention
        if key := keys.get(score.dimension_id):
            if score.turn is None:
                run["scores"][key] = {"value": value, "reason": score.reason, "citations": score.citations}
            else:
                run["turns"].setdefault(str(score.turn), {})[key] = value
    for label in judgment.step_labels.all():
        runs[str(label.run_id)]["labels"][str(label.step)] = label.failure or GOOD
    return {
        "runs": by_side(runs),
        "preferences": {
            keys[preference.dimension_id]: {"ranks": by_side(preference.ranks), "tie": preference.tie}
            for preference in judgment.preferences.all()
            if preference.dimension_id in keys
        },
        "criteria": [{"text": row["text"], "met": by_side(row["met"])} for row in judgment.criteria],
        "comment": judgment.comment,
    }
