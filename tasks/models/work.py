from django.db import models
from django.db.models import Q
from django.utils import timezone

from compliance.models import Project, User
from experts.models import LEVEL_CHOICES, Expert, Stack
from tasks.models.studies import Arm, Category, Round
from traces.models import Trace, Upload


class TaskQuerySet(models.QuerySet["Task"]):
    def live_work(self) -> "TaskQuerySet":
        """What statistics and releases read: real work that was not dropped, withdrawn or rejected."""
        return self.filter(purpose=Task.Purpose.WORK).exclude(station__in=Task.ENDED)

    def light(self) -> "TaskQuerySet":
        return self.defer(*Task.HEAVY_FIELDS)


class Task(models.Model):
    class Purpose(models.TextChoices):
        WORK = "work"
        GOLD = "gold"
        EXAM = "exam"
        PRACTICE = "practice"

    class Origin(models.TextChoices):
        PROPOSED = "proposed", "Proposed by an expert"
        IMPORTED = "imported", "Imported as a prompt"
        WITH_TRACES = "with_traces", "Imported with traces"
        WITH_RATINGS = "with_ratings", "Imported with its judgments"

    class Station(models.TextChoices):
        GRADING = "grading"
        RUNNING = "running"
        REVIEWING = "reviewing"
        ADJUDICATING = "adjudicating"
        SETTLED = "settled"
        DROPPED = "dropped"
        WITHDRAWN = "withdrawn"
        REJECTED = "rejected"

    class Grade(models.TextChoices):
        PENDING = "pending"
        CONFIRMED = "confirmed"
        SENT_BACK = "sent_back", "Sent back"

    class Rights(models.TextChoices):
        EVALUATION = "evaluation", "Evaluation only"
        TRAINING = "training", "Evaluation and training"

    ENDED = (Station.DROPPED, Station.WITHDRAWN, Station.REJECTED)
    HEAVY_FIELDS = ("prompt", "acceptance_criteria", "hidden_constraints", "accepted_change", "fingerprint")

    project = models.ForeignKey(Project, models.PROTECT, related_name="tasks")
    round = models.ForeignKey(Round, models.PROTECT, related_name="tasks", db_index=False)
    # An import's own id for the row, or a form's one-time key. It makes both safe to repeat.
    key = models.CharField(max_length=200)
    purpose = models.CharField(max_length=10, choices=Purpose, default=Purpose.WORK)
    origin = models.CharField(max_length=12, choices=Origin)
    station = models.CharField(max_length=12, choices=Station, default=Station.GRADING)
    author = models.ForeignKey(Expert, models.PROTECT, null=True, blank=True, related_name="authored_tasks")
    # The task that this one copies: as gold, or carried over from an earlier round.
    source = models.ForeignKey("self", models.PROTECT, null=True, blank=True, related_name="copies")

    title = models.CharField(max_length=200)
    prompt = models.TextField()
    acceptance_criteria = models.TextField(blank=True)
    repository = models.CharField(max_length=500, blank=True)
    revision = models.CharField(max_length=200, blank=True)
    stack = models.ForeignKey(Stack, models.PROTECT, related_name="+")
    category = models.CharField(max_length=20, choices=Category, default=Category.OTHER)
    priority = models.SmallIntegerField(default=0, help_text="Higher goes first.")
    is_adversarial = models.BooleanField("adversarial", default=False)
    hidden_constraints = models.TextField(blank=True)
    is_anchored = models.BooleanField(default=False)  # in single mode: the anchor runs on this task too

    difficulty = models.PositiveSmallIntegerField(choices=LEVEL_CHOICES)
    checklist = models.JSONField(default=dict, blank=True)
    grade = models.CharField(max_length=10, choices=Grade, default=Grade.PENDING)
    graded_by = models.ForeignKey(User, models.PROTECT, null=True, blank=True, related_name="+")
    note = models.TextField(blank=True)  # why it was sent back, rejected, dropped or withdrawn

    code_source = models.CharField(max_length=500, blank=True)
    rights = models.CharField(max_length=10, choices=Rights, default=Rights.EVALUATION)
    snapshot = models.FileField(max_length=200, blank=True)
    test_command = models.CharField(max_length=1000, blank=True)
    accepted_change = models.TextField(blank=True)

    fingerprint = models.BinaryField(blank=True, default=b"")
    similar_to = models.ForeignKey("self", models.PROTECT, null=True, blank=True, related_name="+")
    # Its chance of going to reviewers. Null until that draw is made.
    review_probability = models.FloatField(null=True, blank=True)
    created_at = models.DateTimeField(default=timezone.now)
    settled_at = models.DateTimeField(null=True, blank=True)

    objects = TaskQuerySet.as_manager()

    class Meta:
        indexes = [
            # Boards count from this index alone, with `Count("*")`.
            models.Index(
                fields=["round", "purpose", "station", "stack", "category", "difficulty"], name="tasks_by_station"
            ),
            models.Index(
                fields=["round", "settled_at"], condition=Q(purpose="work", station="settled"), name="settled_work"
            ),
            models.Index(fields=["round"], condition=Q(grade="pending"), name="tasks_to_grade"),
        ]
        constraints = [
            models.UniqueConstraint(fields=["round", "key"], name="one_task_key"),
            models.CheckConstraint(condition=Q(difficulty__range=(1, 5)), name="difficulty_in_range"),
        ]

    def __str__(self) -> str:
        return self.title


class Run(models.Model):
    class Outcome(models.TextChoices):
        COMPLETED = "completed"
        ABANDONED = "abandoned"
        AGENT_FAILED = "agent_failed", "Agent failed"
        INFRASTRUCTURE_FAILED = "infrastructure_failed", "Infrastructure failed"

    task = models.ForeignKey(Task, models.PROTECT, related_name="runs")
    arm = models.ForeignKey(Arm, models.PROTECT, related_name="runs")
    # The owner's. Null when the task came with its traces.
    assignment = models.ForeignKey("tasks.Assignment", models.PROTECT, null=True, blank=True, related_name="runs")
    position = models.PositiveSmallIntegerField()  # the order in which the arms were run, from 1
    attempt = models.PositiveSmallIntegerField(default=1)
    is_retried = models.BooleanField(default=False)
    # One of the task's fixed runs, which reviewers judge and releases hold. The other attempts are history.
    is_counted = models.BooleanField(default=False)
    outcome = models.CharField(max_length=30, choices=Outcome, blank=True)  # empty until it has ended
    upload = models.ForeignKey(Upload, models.PROTECT, null=True, blank=True, related_name="+")
    trace = models.ForeignKey(Trace, models.PROTECT, null=True, blank=True, related_name="runs")
    diff = models.TextField("final diff", blank=True)
    test_output = models.TextField(blank=True)
    note = models.TextField(blank=True)
    model_mismatch = models.BooleanField(default=False)  # the trace names another model than the arm's
    ended_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        indexes = [models.Index(fields=["task"], condition=Q(model_mismatch=True), name="runs_of_other_models")]
        constraints = [
            models.UniqueConstraint(fields=["task", "arm"], condition=Q(is_counted=True), name="one_counted_run"),
            models.UniqueConstraint(fields=["assignment", "arm", "attempt"], name="one_run_attempt"),
            models.CheckConstraint(
                condition=Q(is_retried=False) | Q(outcome="infrastructure_failed", is_counted=False),
                name="only_infrastructure_failures_are_retried",
            ),
            models.CheckConstraint(condition=Q(is_counted=False) | ~Q(outcome=""), name="counted_run_has_ended"),
        ]

    def __str__(self) -> str:
        return f"Run {self.pk}"

    @property
    def project_id(self) -> int:
        return self.arm.project_id

    @property
    def is_being_read(self) -> bool:
        """Its last upload has neither become its trace nor been refused yet."""
        is_in_use = self.trace is not None and self.trace.upload_id == self.upload_id
        return not is_in_use and self.upload is not None and self.upload.status != Upload.Status.REFUSED
