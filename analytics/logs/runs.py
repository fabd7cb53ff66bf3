"""Mines experts' runs, once they have ended and have a trace."""

from collections import defaultdict
from collections.abc import Callable, Sequence

from django.db import transaction
from django.db.models import F, Q, QuerySet

from analytics.classifiers import classifier_for
from analytics.logs.pseudonyms import pseudonymiser
from analytics.logs.rows import BATCH_TRACES, ENDINGS, first_batch, label, save_mined
from analytics.models import MinedTrace, PseudonymKey
from compliance.models import Project
from tasks.models import Run, Task
from traces.models import Trace
from traces.services import load_traces

_HEAVY = ["diff", "test_output", "note", *(f"task__{name}" for name in Task.HEAVY_FIELDS)]
_COPIED = ["trace", "run_outcome", "difficulty", "repository", "stack", "task_type"]


def unmined(runs: QuerySet[Run]) -> QuerySet[Run]:
    """The runs of real work whose row is missing or out of date. A trace that two runs share counts for the first."""
    is_current = Q(mined__trace=F("trace"), mined__run_outcome=F("outcome"), mined__difficulty=F("task__difficulty"))
    is_free = Q(trace__mined=None) | Q(trace__mined__run=F("pk"))
    ended = runs.filter(task__purpose=Task.Purpose.WORK, trace__isnull=False, outcome__in=ENDINGS)
    return ended.filter(is_free, Q(mined=None) | ~is_current, trace__emptied_at=None)


def mine_runs(runs: QuerySet[Run]) -> None:
    """Bring these runs' rows up to date, a batch at a time."""
    waiting = list(unmined(runs).order_by("pk").values_list("pk", flat=True))
    details = Run.objects.select_related("trace", "task__stack", "task__project", "assignment").defer(*_HEAVY)
    start = 0
    while page := waiting[start : start + BATCH_TRACES]:
        batch = list(first_batch((run, run.trace) for run in details.filter(pk__in=page).order_by("pk") if run.trace))
        by_project: dict[Project, dict[Trace, Run]] = defaultdict(dict)
        for run, trace in batch:
            by_project[run.task.project].setdefault(trace, run)
        for project, by_trace in by_project.items():
            _mine(project, by_trace)
        start += page.index(batch[-1][0].pk) + 1 if batch else len(page)


def _mine(project: Project, by_trace: dict[Trace, Run]) -> None:
    pseudonym = pseudonymiser(project.pk)
    pairs = [(_row(by_trace[trace], pseudonym), content) for trace, content in load_traces(by_trace)]
    labelled = label(pairs, classifier_for(project))
    with transaction.atomic():
        PseudonymKey.objects.select_for_update().get(project=project)  # two workers may have the same runs
        still = _still_unmined(list(by_trace.values()))
        rows = MinedTrace.objects.filter(run__in=[run_id for run_id, _, _ in still]).select_for_update()
        existing: dict[int | None, int] = dict(rows.values_list("run", "pk"))
        labelled = [each for each in labelled if (each.row.run_id, each.row.trace_id, each.row.run_outcome) in still]
        for each in labelled:
            each.row.pk = existing.get(each.row.run_id)
        save_mined(labelled, also=_COPIED)


def _still_unmined(runs: Sequence[Run]) -> set[tuple]:
    return set(unmined(Run.objects.filter(pk__in=[run.pk for run in runs])).values_list("pk", "trace", "outcome"))


def _row(run: Run, pseudonym: Callable[[str], str]) -> MinedTrace:
    task = run.task
    return MinedTrace(
        project_id=task.project_id,
        trace_id=run.trace_id,
        run_id=run.pk,
        arm_id=run.arm_id,
        user=pseudonym(f"jurybox-expert:{run.assignment.expert_id}") if run.assignment else "",
        date=(run.ended_at or task.created_at).date(),
        run_outcome=run.outcome,
        repository=task.repository[:200],
        stack=task.stack.name,
        task_type=task.category,
        difficulty=task.difficulty,
    )
