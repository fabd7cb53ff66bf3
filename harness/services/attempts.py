"""Arms' runs of a benchmark, one job for each attempt."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from django.conf import settings
from django.db import transaction
from django.utils import timezone

from compliance import audit
from compliance.models import User
from core.errors import RuleError
from core.outbox import enqueue
from core.validation import refuse_field, require_reason, save_valid
from harness.benchmarks.access import access_benchmark, access_run
from harness.benchmarks.attempting import Outcome, attempt_task
from harness.models import Attempt, Benchmark, BenchmarkRun, BenchmarkTask, CuratedTask
from harness.queue import sandbox_job
from harness.sandbox import Agent
from harness.services.agents import WRITABLE, require_agent, runnable, store_agent_trace
from tasks.models import Arm
from traces.formats.storable import storable, storable_text
from traces.redaction import redact_text

Status = Attempt.Status
MOST_OUTPUT_CHARACTERS = 20_000


@transaction.atomic
def start_run(*, actor: User, benchmark_id: int, arm_id: int, **budget: int) -> BenchmarkRun:
    """`budget` may set `attempts_per_task` and `minutes`. On a benchmark still being checked, the run waits."""
    benchmark = access_benchmark(actor, benchmark_id, lock=True)
    if benchmark.status == Benchmark.Status.EMPTY:
        raise RuleError("This benchmark has no tasks. Freeze a new one.")
    if not (arm := Arm.objects.filter(pk=arm_id, project=benchmark.project_id).first()):
        raise refuse_field("arm", "Choose an arm of this benchmark's project.")
    if benchmark.runs.filter(arm=arm, discard_reason="").exists():
        raise RuleError(f"{arm} has run this benchmark. Discard that run to start again.", code="conflict")
    agent = require_agent(arm)
    run = BenchmarkRun(benchmark=benchmark, arm=arm, created_by=actor, **{n: getattr(agent, n) for n in WRITABLE})
    save_valid(run, ["attempts_per_task", "minutes"], **budget)
    audit.record("benchmark_run.started", actor=actor, target=run, arm=arm.pk, benchmark=benchmark.pk)
    if benchmark.status == Benchmark.Status.FROZEN:
        plan_attempts([run])
    return run


def plan_attempts(runs: Iterable[BenchmarkRun]) -> None:
    """Every task gets its first attempt before any gets a second, so early figures cover the benchmark."""
    attempts = []
    for run in runs:
        kept = list(run.benchmark.entries.filter(status=BenchmarkTask.Status.KEPT).order_by("pk"))
        attempts += [Attempt(run=run, entry=e, number=n + 1) for n in range(run.attempts_per_task) for e in kept]
    for attempt in Attempt.objects.bulk_create(sorted(attempts, key=lambda attempt: attempt.number), batch_size=500):
        enqueue(run_attempt, attempt_id=attempt.pk)


@transaction.atomic
def discard_run(*, actor: User, run_id: int, reason: str) -> BenchmarkRun:
    """It stops counting and no further attempt starts. It stays listed, so that nobody can pick the best of many."""
    run = access_run(actor, run_id)
    if not BenchmarkRun.objects.filter(pk=run.pk, discard_reason="").update(discard_reason=require_reason(reason)):
        raise RuleError("This run is already discarded.", code="conflict")
    run.attempts.filter(status=Status.WAITING).update(status=Status.VOID, problem="The run was discarded.")
    audit.record("benchmark_run.discarded", actor=actor, target=run)
    run.refresh_from_db()
    return run


@transaction.atomic
def retry_void_attempts(*, actor: User, benchmark_id: int) -> int:
    benchmark = access_benchmark(actor, benchmark_id, lock=True)
    void = Attempt.objects.filter(run__benchmark=benchmark, run__discard_reason="", status=Status.VOID)
    if not (attempt_ids := list(void.order_by("pk").values_list("pk", flat=True))):
        raise RuleError("No attempt is void.")
    void.update(status=Status.WAITING, problem="", finished_at=None)
    for attempt_id in attempt_ids:
        enqueue(run_attempt, attempt_id=attempt_id)
    audit.record("benchmark.retried", actor=actor, target=benchmark, attempts=len(attempt_ids))
    return len(attempt_ids)


def private_folders(task: CuratedTask) -> list[Path]:
    """Where this machine holds the task's answer."""
    repository = task.candidate.repository
    own = [Path(repository.path)] if repository and repository.path else []
    return [settings.DATA_DIR, *settings.REPOSITORY_FOLDERS, *own]


@sandbox_job
def run_attempt(attempt_id: int) -> None:
    unfinished = Attempt.objects.filter(pk=attempt_id, status__in=Attempt.UNDER_WAY)
    if not unfinished.update(status=Status.RUNNING):
        return
    attempt = Attempt.objects.select_related("run__benchmark__project", "entry__task__candidate").get(pk=attempt_id)
    run, task = attempt.run, attempt.entry.task
    try:
        agent = runnable(run.command, run.network, run.variables)
        with task.opened() as spec:
            outcome = attempt_task(
                spec,
                agent,
                seconds=60 * run.minutes,
                most_diff_bytes=settings.MAX_ATTACHMENT_BYTES,
                hidden=private_folders(task),
            )
    except (RuleError, OSError) as fault:
        unfinished.update(status=Status.VOID, problem=storable_text(str(fault)), finished_at=timezone.now())
        return
    record = _record_of(outcome, agent)
    trace, unread = store_agent_trace(run.benchmark.project, outcome.run.trace)
    problems = [outcome.problem, unread and f"The trace could not be read. {unread}"]
    problem = _kept(" ".join(filter(None, problems)), agent)
    with transaction.atomic():
        if unfinished.update(**record, trace=trace, problem=problem, finished_at=timezone.now()):
            audit.record("benchmark_run.attempted", actor=None, target=run, attempt=attempt_id, status=record["status"])


def _record_of(outcome: Outcome, agent: Agent) -> dict[str, Any]:
    result, grade = outcome.run.result, outcome.grade
    return {
        "status": Status.SOLVED if grade.solved else Status.UNSOLVED,
        "failing": storable(grade.failing),
        "broken": storable(grade.broken),
        "diff": _kept(outcome.diff.decode(errors="replace"), agent),
        "test_output": _kept(grade.output, agent),
        "agent_output": _kept(result.tail(MOST_OUTPUT_CHARACTERS), agent),
        "exit_status": result.exit_status,
        "limit": result.limit or "",
        "seconds": result.seconds,
    }


def _kept(text: str, agent: Agent) -> str:
    return storable_text(redact_text(agent.without_secrets(text.encode(errors="replace")).decode()).text)
