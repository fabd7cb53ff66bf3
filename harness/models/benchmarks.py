from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.db.models import Q
from django.utils import timezone

from compliance.models import Project, User
from harness.models.curation import CuratedTask, Repository
from harness.sandbox import Limit
from tasks.models import Arm
from traces.models import Trace


class Benchmark(models.Model):
    """A numbered set of curated tasks. Once frozen, its tasks never change."""

    class Status(models.TextChoices):
        CHECKING = "checking", "Checking its tasks"
        FROZEN = "frozen"
        EMPTY = "empty", "No task passed"

    project = models.ForeignKey(Project, models.PROTECT, related_name="benchmarks")
    number = models.PositiveIntegerField()
    repository = models.ForeignKey(
        Repository,
        models.PROTECT,
        null=True,
        blank=True,
        related_name="+",
        help_text="With one, the benchmark holds only its tasks.",
    )
    note = models.CharField(max_length=500, blank=True, help_text="What it is for. The client can read this.")
    status = models.CharField(max_length=10, choices=Status, default=Status.CHECKING)
    is_shared = models.BooleanField("shared with the client", default=False)
    created_by = models.ForeignKey(User, models.PROTECT, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)
    frozen_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "number"], name="one_benchmark_number")]

    def __str__(self) -> str:
        return f"Benchmark {self.number}"


class BenchmarkTask(models.Model):
    """A task that was considered for a benchmark, with the result of its sanity check."""

    class Status(models.TextChoices):
        CHECKING = "checking"
        KEPT = "kept"
        LEFT_OUT = "left_out", "Left out"

    benchmark = models.ForeignKey(Benchmark, models.PROTECT, related_name="entries", db_index=False)
    task = models.ForeignKey(CuratedTask, models.PROTECT, related_name="+")
    status = models.CharField(max_length=10, choices=Status, default=Status.CHECKING)
    reason = models.TextField(blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["benchmark", "task"], name="task_once_in_a_benchmark")]

    def __str__(self) -> str:
        return str(self.task)


class BenchmarkRun(models.Model):
    """One arm's attempts at a benchmark. It copies the arm's agent, so a later edit never mixes two in one result."""

    benchmark = models.ForeignKey(Benchmark, models.PROTECT, related_name="runs")
    arm = models.ForeignKey(Arm, models.PROTECT, related_name="benchmark_runs")
    attempts_per_task = models.PositiveSmallIntegerField(
        default=3, validators=[MinValueValidator(1), MaxValueValidator(10)]
    )
    minutes = models.PositiveSmallIntegerField(
        default=30, validators=[MinValueValidator(1), MaxValueValidator(120)], help_text="For each attempt."
    )
    command = models.TextField()
    network = models.BooleanField(default=False)
    variables = models.JSONField(default=list, blank=True)
    discard_reason = models.TextField(blank=True)
    created_by = models.ForeignKey(User, models.PROTECT, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["benchmark", "arm"], condition=Q(discard_reason=""), name="one_run_of_an_arm"
            )
        ]

    def __str__(self) -> str:
        return f"{self.arm} on {self.benchmark}"

    @property
    def project_id(self) -> int:
        return self.benchmark.project_id


class Attempt(models.Model):
    class Status(models.TextChoices):
        WAITING = "waiting"
        RUNNING = "running"
        SOLVED = "solved"
        UNSOLVED = "unsolved", "Not solved"
        VOID = "void"  # it could not be run, which is not charged to the agent

    UNDER_WAY = (Status.WAITING, Status.RUNNING)
    GRADED = (Status.SOLVED, Status.UNSOLVED)
    HEAVY_FIELDS = ("diff", "test_output", "agent_output", "failing", "broken")

    run = models.ForeignKey(BenchmarkRun, models.PROTECT, related_name="attempts", db_index=False)
    entry = models.ForeignKey(BenchmarkTask, models.PROTECT, related_name="attempts")
    number = models.PositiveSmallIntegerField()
    status = models.CharField(max_length=10, choices=Status, default=Status.WAITING)
    problem = models.TextField(blank=True)  # why it is void, or why a part of its record is missing
    failing = models.JSONField(default=list)  # fail-to-pass tests that did not pass
    broken = models.JSONField(default=list)  # pass-to-pass tests that no longer do
    diff = models.TextField(blank=True)
    test_output = models.TextField(blank=True)
    agent_output = models.TextField(blank=True)
    exit_status = models.SmallIntegerField(null=True)
    limit = models.CharField(max_length=10, choices=[(limit.value, limit.value) for limit in Limit], blank=True)
    seconds = models.FloatField(null=True)
    trace = models.ForeignKey(Trace, models.PROTECT, null=True, related_name="+")
    finished_at = models.DateTimeField(null=True)

    note = ""  # the viewer shows an owner's note, and an attempt has no owner

    class Meta:
        verbose_name = "benchmark attempt"
        constraints = [models.UniqueConstraint(fields=["run", "entry", "number"], name="one_benchmark_attempt")]

    def __str__(self) -> str:
        return f"Attempt {self.number}"

    @property
    def project_id(self) -> int:
        return self.run.project_id

    @property
    def tone(self) -> str:
        return {"solved": "good", "unsolved": "bad", "void": "warn", "running": "info"}.get(self.status, "")


class BenchmarkExport(models.Model):
    class Format(models.TextChoices):
        SWE_BENCH = "swe-bench", "SWE-bench"
        HARBOR = "harbor"

    benchmark = models.ForeignKey(Benchmark, models.PROTECT, related_name="exports", db_index=False)
    format = models.CharField(max_length=10, choices=Format)
    file = models.FileField(max_length=200, blank=True)
    error = models.TextField(blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["benchmark", "format"], name="one_export_of_a_format")]

    def __str__(self) -> str:
        return f"benchmark-{self.benchmark.number}-{self.format}"

    @property
    def status(self) -> str:
        return "ready" if self.file else "failed" if self.error else "building"
