"""A page of tasks with what their experts wrote. It takes a fixed number of queries, and names no expert."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from uuid import UUID

from django.db.models import Q

from analytics.design import Data, arm_names
from analytics.evidence.question import Question, RankedTask
from analytics.names import people_of
from scoring.form import OVERALL
from scoring.models import Judgment, Preference, RunAnswer, Score, StepLabel
from tasks.models import Run, SeatRole, Task
from traces.blinding.people import without_names
from traces.bundles import unpack
from traces.formats.model import Step
from traces.models import StepBundle
from traces.viewer.text import printable

MOST_STEPS = 3  # for one expert on one run
STEP_CHARACTERS, PROMPT_CHARACTERS = 600, 3000

Mask = Callable[[str], str]


@dataclass
class CitedStep:
    number: int
    failure: str = ""
    subject: str = ""
    body: str = ""


@dataclass
class RunPart:
    arm: str
    trace_id: UUID | None
    score: str
    reason: str
    steps: list[CitedStep]
    further_steps: int


@dataclass
class JudgmentPart:
    role: str
    preference: str
    comment: str
    runs: list[RunPart] = field(default_factory=list)


@dataclass
class TaskSheet:
    """`task` is None when it has been withdrawn since the result was stored."""

    task: Task | None
    reading: str
    title: str = ""
    prompt: str = ""
    judgments: list[JudgmentPart] = field(default_factory=list)


class _Answers:
    def __init__(self, judgment_ids: list[int], question: Question) -> None:
        theirs, key = Q(judgment__in=judgment_ids), question.dimension
        self._question = question
        self._runs = {(a.judgment_id, a.run_id): a for a in RunAnswer.objects.filter(theirs)}
        self._scores = {
            (s.judgment_id, s.run_id): s for s in Score.objects.filter(theirs, turn=None, dimension__key=key)
        }
        preferences = Preference.objects.filter(theirs, Q(dimension=None) if key == OVERALL else Q(dimension__key=key))
        self._ranks = dict(preferences.values_list("judgment", "ranks"))
        self._failures: dict[tuple[int, int], dict[int, str]] = defaultdict(dict)
        for label in StepLabel.objects.filter(theirs, is_good=False).order_by("step"):
            self._failures[label.judgment_id, label.run_id][label.step] = label.failure

    def preference(self, judgment_id: int, runs: list[Run], names: dict[int, str]) -> str:
        """As in "Atlas > Birch = Cedar"."""
        given = self._ranks.get(judgment_id, {}) if self._question.is_preference else {}
        ranks = {names[run.arm_id]: given[str(run.pk)] for run in runs if str(run.pk) in given}
        return " > ".join(" = ".join(a for a in ranks if ranks[a] == place) for place in sorted(set(ranks.values())))

    def on_run(self, judgment_id: int, run: Run, name: str, mask: Mask) -> RunPart | None:
        """The reason for the dimension's score or, without one, for the run as a whole."""
        key, wanted = (judgment_id, run.pk), self._question.failure
        if key not in self._runs:
            return None
        score, failures = self._scores.get(key), self._failures[key]
        source = score if score and (score.reason or score.citations) else self._runs[key]
        numbers = [step for step, failure in failures.items() if failure == wanted] if wanted else source.citations
        labels = dict(StepLabel.Failure.choices)
        steps = [CitedStep(number, str(labels.get(failures.get(number, ""), ""))) for number in numbers[:MOST_STEPS]]
        return RunPart(name, run.trace_id, str(score or ""), mask(source.reason), steps, len(numbers) - len(steps))


def task_sheets(design: Data, question: Question, ranked: Sequence[RankedTask]) -> list[TaskSheet]:
    names, order, people = arm_names(design), question.arms(design), people_of(design["round"]["id"])
    mask, mask_code = partial(without_names, people=people), partial(without_names, people=people, is_prose=False)
    shown = Task.objects.exclude(station=Task.Station.WITHDRAWN).select_related("stack")
    tasks = shown.defer(*set(Task.HEAVY_FIELDS) - {"prompt"}).in_bulk([entry.task_id for entry in ranked])
    judgment_ids = [pk for entry in ranked for pk in entry.judgment_ids]
    judgments = Judgment.objects.only("role", "comment").in_bulk(judgment_ids)
    answers = _Answers(judgment_ids, question)
    found = Run.objects.filter(task__in=tasks, arm__in=order).only("task", "arm", "trace")
    runs = sorted(found, key=lambda run: order.index(run.arm_id))

    def sheet(entry: RankedTask) -> TaskSheet:
        if (task := tasks.get(entry.task_id)) is None:
            return TaskSheet(None, question.reading(entry.value))
        own = [run for run in runs if run.task_id == task.pk]
        parts = [
            JudgmentPart(
                str(SeatRole(judgments[pk].role).label),
                answers.preference(pk, own, names),
                mask(judgments[pk].comment),
                [part for run in own if (part := answers.on_run(pk, run, names[run.arm_id], mask))],
            )
            for pk in entry.judgment_ids
        ]
        return TaskSheet(
            task, question.reading(entry.value), mask(task.title), _excerpt(task.prompt, mask, PROMPT_CHARACTERS), parts
        )

    sheets = [sheet(entry) for entry in ranked]
    _fill_steps([run for sheet in sheets for judgment in sheet.judgments for run in judgment.runs], mask, mask_code)
    return sheets


def _excerpt(text: str, mask: Mask, most: int = STEP_CHARACTERS, *, from_end: bool = False) -> str:
    """Masked before it is cut, since half a name would escape the mask."""
    window = 2 * most
    masked = mask(printable(text[-window:] if from_end else text[:window])).strip()
    if len(text) <= window and len(masked) <= most:
        return masked
    return f"…{masked[-most:]}" if from_end else f"{masked[:most]}…"


def _describe(cited: CitedStep, step: Step, mask: Mask, mask_code: Mask) -> None:
    if tool := step.tool:
        cited.subject = _excerpt(tool.subject or tool.name, mask_code)
        # A command's outcome is at the end of its output.
        cited.body = _excerpt(tool.diff, mask_code) or _excerpt(tool.output or "", mask_code, from_end=True)
    else:
        cited.body = _excerpt(step.text, mask)
        cited.subject = f"{step.kind.capitalize()}: {cited.body}"


def _fill_steps(runs: list[RunPart], mask: Mask, mask_code: Mask) -> None:
    wanted: dict[tuple[UUID | None, int], list[CitedStep]] = defaultdict(list)
    for run in runs:
        for cited in run.steps:
            wanted[run.trace_id, cited.number].append(cited)
    spans = StepBundle.objects.filter(trace__in={trace for trace, _ in wanted}).values_list(
        "pk", "trace", "first", "last"
    )
    needed = [pk for pk, trace, first, last in spans if any(t == trace and first <= n <= last for t, n in wanted)]
    for trace, data in StepBundle.objects.filter(pk__in=needed).values_list("trace", "data").iterator(20):
        for step in unpack(data):
            for cited in wanted.get((trace, step.number), []):
                _describe(cited, step, mask, mask_code)
