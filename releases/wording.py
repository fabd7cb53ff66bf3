"""The words that pages and reports show for the codes in a release."""

from typing import Any

from qa.models import Verdict
from scoring.models import Preference, RunAnswer, Score, StepLabel
from tasks.models import Category, Run, SeatRole, Study, Task

LABELS: dict[str, dict[Any, Any]] = {
    "mode": dict(Study.Mode.choices),
    "category": dict(Category.choices),
    "origin": dict(Task.Origin.choices),
    "rights": dict(Task.Rights.choices),
    "settled_by": dict(Verdict.Method.choices),
    "role": dict(SeatRole.choices),
    "outcome": dict(Run.Outcome.choices),
    "result": dict(RunAnswer.Result.choices),
    "abstention": dict(Score.Abstention.choices),
    "failure": dict(StepLabel.Failure.choices),
    "tie": dict(Preference.Tie.choices),
}


def label(column: str, value: Any) -> str:
    return "Not known" if value in (None, "") else str(LABELS.get(column, {}).get(value, value))
