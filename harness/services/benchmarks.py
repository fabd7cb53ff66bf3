"""Freezing a benchmark: take the current tasks, check each once more, and fix the list."""

from django.db import transaction
from django.db.models import Max, QuerySet
from django.utils import timezone

from compliance import audit
from compliance.access import access_project
from compliance.models import Project, Role, User
from core.errors import RuleError
from core.outbox import enqueue
from core.validation import refuse_field, save_valid
from harness.benchmarks.access import access_benchmark
from harness.curation.grading import grade_both_ends
from harness.curation.stages import some
from harness.models import Benchmark, BenchmarkTask, Candidate, CuratedTask, Repository
from harness.queue import sandbox_job
from harness.sandbox import Sandbox
from harness.services.attempts import plan_attempts, private_folders
from traces.formats.storable import storable_text

Status = BenchmarkTask.Status


@transaction.atomic
def freeze_benchmark(*, actor: User, project_id: int, repository_id: int | None = None, note: str = "") -> Benchmark:
    """Its tasks are gathered by a job, which queues behind the curation that was asked for earlier."""
    project = access_project(actor, project_id, Role.MANAGER)
    Project.objects.select_for_update(no_key=True).get(pk=project.pk)  # for the number
    if repository_id and not Repository.objects.filter(pk=repository_id, project=project).exists():
        raise refuse_field("repository", "Choose a repository of this project.")
    number = (project.benchmarks.aggregate(last=Max("number"))["last"] or 0) + 1
    benchmark = Benchmark(project=project, number=number, repository_id=repository_id, note=note, created_by=actor)
    if not _candidates(benchmark).filter(status__in=[Candidate.Status.ACCEPTED, *Candidate.UNDER_WAY]).exists():
        raise RuleError("There is no curated task to freeze. Send some tasks to curation first.")
    save_valid(benchmark)
    audit.record("benchmark.requested", actor=actor, target=benchmark, number=number)
    enqueue(gather_tasks, benchmark_id=benchmark.pk)
    return benchmark


@transaction.atomic
def share_benchmark(*, actor: User, benchmark_id: int, is_shared: bool) -> Benchmark:
    benchmark = access_benchmark(actor, benchmark_id, lock=True)
    if save_valid(benchmark, ["is_shared"], is_shared=is_shared):
        audit.record("benchmark.shared" if is_shared else "benchmark.unshared", actor=actor, target=benchmark)
    return benchmark


def _candidates(benchmark: Benchmark) -> QuerySet[Candidate]:
    candidates = Candidate.objects.filter(project=benchmark.project_id)
    return candidates.filter(repository=benchmark.repository_id) if benchmark.repository_id else candidates


@sandbox_job
@transaction.atomic
def gather_tasks(benchmark_id: int) -> None:
    benchmark = Benchmark.objects.select_for_update(no_key=True).get(pk=benchmark_id)
    if benchmark.status != Benchmark.Status.CHECKING or benchmark.entries.exists():
        return
    current = CuratedTask.objects.filter(candidate__in=_candidates(benchmark), is_current=True).order_by("candidate")
    entries = [BenchmarkTask(benchmark=benchmark, task_id=task) for task in current.values_list("pk", flat=True)]
    for entry in BenchmarkTask.objects.bulk_create(entries):
        enqueue(check_task, entry_id=entry.pk)
    _freeze_if_checked(benchmark)


@sandbox_job
def check_task(entry_id: int) -> None:
    entry = BenchmarkTask.objects.select_related("task").get(pk=entry_id)
    if entry.status != Status.CHECKING:
        return
    reason = storable_text(_why_unfit(entry.task))
    with transaction.atomic():
        benchmark = Benchmark.objects.select_for_update(no_key=True).get(pk=entry.benchmark_id)
        unchecked = benchmark.entries.filter(pk=entry_id, status=Status.CHECKING)
        if unchecked.update(status=Status.LEFT_OUT if reason else Status.KEPT, reason=reason):
            _freeze_if_checked(benchmark)


def _why_unfit(task: CuratedTask) -> str:
    try:
        with task.opened() as spec:
            nothing, reference = grade_both_ends(spec, Sandbox(hidden=private_folders(task)))
    except RuleError as refusal:
        if refusal.code == "no_sandbox":
            raise
        return f"It could not be checked. {refusal.message}"
    except FileNotFoundError:
        return "Its snapshot is missing from storage."
    if not reference.solved:
        return f"The real change no longer solves it: it fails {some(reference.failing + reference.broken)}."
    if passing := [test for test in task.fail_to_pass if test not in nothing.failing]:
        return f"Doing nothing passes {some(passing)}."
    return f"Doing nothing fails {some(nothing.broken)}, which should pass either way." if nothing.broken else ""


def _freeze_if_checked(benchmark: Benchmark) -> None:
    if benchmark.entries.filter(status=Status.CHECKING).exists():
        return
    kept = benchmark.entries.filter(status=Status.KEPT).count()
    benchmark.status = Benchmark.Status.FROZEN if kept else Benchmark.Status.EMPTY
    benchmark.frozen_at = timezone.now() if kept else None
    benchmark.save(update_fields=["status", "frozen_at"])
    audit.record(f"benchmark.{benchmark.status}", actor=None, target=benchmark, tasks=kept)
    plan_attempts(benchmark.runs.filter(discard_reason="").order_by("pk"))
