from django.db import models
from django.db.models import Q
from django.urls import reverse
from django.utils import timezone

from analytics.models.improvement import Draw
from analytics.signals.definitions import Signal
from compliance.models import Project, User
from tasks.models import Arm, Run, Task
from traces.models import Trace, Upload


class MinedTraceQuerySet(models.QuerySet["MinedTrace"]):
    def logs(self) -> "MinedTraceQuerySet":
        return self.filter(run=None)

    def counted_runs(self) -> "MinedTraceQuerySet":
        """Of the runs that statistics read: the fixed runs of tasks that were not dropped, withdrawn or rejected."""
        return self.filter(run__is_counted=True).exclude(run__task__station__in=Task.ENDED)


class MinedTrace(models.Model):
    """The signals of one trace: an expert's run, or else a log. Narrow, since a board reads every row."""

    class Category(models.TextChoices):
        CODING = "coding"
        WORK = "work"
        CHAT = "chat"

    project = models.ForeignKey(Project, models.PROTECT, related_name="mined_traces", db_index=False)
    # Null when only the signals are kept.
    trace = models.OneToOneField(Trace, models.PROTECT, null=True, blank=True, related_name="mined")
    run = models.OneToOneField(Run, models.PROTECT, null=True, blank=True, related_name="mined")
    arm = models.ForeignKey(Arm, models.PROTECT, related_name="+")
    user = models.CharField(max_length=16, blank=True)  # from `analytics.logs.pseudonyms`; empty when unknown
    date = models.DateField()
    draw = models.OneToOneField(Draw, models.PROTECT, null=True, blank=True, related_name="log")  # if randomised
    # Of a log: the same for every copy of its conversation, also one that has grown since.
    identity = models.CharField(max_length=64, blank=True)
    run_outcome = models.CharField(max_length=30, blank=True)  # as it stood when the run was mined

    # Known before the agent acted, so an estimate may adjust for them.
    category = models.CharField(max_length=10, choices=Category)
    language = models.CharField(max_length=8, blank=True)  # of the opening prompt: "en", "zh" or "other"
    prompt_length = models.PositiveIntegerField(default=0)  # in characters
    prompt_has_code = models.BooleanField(default=False)
    repository = models.CharField(max_length=200, blank=True)
    stack = models.CharField(max_length=100, blank=True)
    task_type = models.CharField(max_length=100, blank=True)
    difficulty = models.PositiveSmallIntegerField(null=True, blank=True)  # 1 to 5

    # One for each `Signal`. Null is unscored.
    confirmed_success = models.FloatField(null=True)
    praise_over_complaint = models.FloatField(null=True)
    weighted_feedback = models.FloatField(null=True)
    bash_reliability = models.FloatField(null=True)
    first_try_reliability = models.FloatField(null=True)
    bash_recovery = models.FloatField(null=True)
    correction_success = models.FloatField(null=True)
    steering_effort = models.FloatField(null=True)
    no_tool_hallucination = models.FloatField(null=True)
    bash_exempt_share = models.FloatField(null=True)
    reaction_count = models.PositiveIntegerField(default=0)

    definitions_version = models.PositiveSmallIntegerField()
    classifier_version = models.CharField(max_length=300)
    mined_at = models.DateTimeField(default=timezone.now)  # moves whenever a signal may have changed

    objects = MinedTraceQuerySet.as_manager()

    class Meta:
        verbose_name = "log"
        indexes = [models.Index(fields=["project", "date"], name="mined_by_date")]
        constraints = [
            models.UniqueConstraint(fields=["project", "identity"], condition=~Q(identity=""), name="one_copy_of_log"),
            models.CheckConstraint(
                condition=Q(*(Q(**{f"{signal}__range": (0, 1)}) for signal in Signal)), name="signals_in_range"
            ),
            models.CheckConstraint(condition=Q(difficulty__range=(1, 5)), name="mined_difficulty_in_range"),
        ]

    def __str__(self) -> str:
        return f"Run {self.run_id}" if self.run_id else f"Log {self.pk}"

    def get_absolute_url(self) -> str:
        return reverse("log", args=[self.pk])


class MinedDetail(models.Model):
    """What stands behind a row's values: `analytics.signals.findings.Findings` as JSON, with no quoted text."""

    mined = models.OneToOneField(MinedTrace, models.CASCADE, primary_key=True, related_name="detail")
    data = models.JSONField()

    def __str__(self) -> str:
        return f"Detail {self.pk}"


class LogUpload(models.Model):
    """A file, ZIP or folder of logs, and how far the job that reads it has come. Its status is its upload's."""

    class Folders(models.TextChoices):
        NOTHING = "", "Nothing"
        ARM = "arm", "The arm: arm/file"
        USER = "user", "The user: user/file"
        ARM_USER = "arm/user", "The arm, then the user: arm/user/file"
        USER_ARM = "user/arm", "The user, then the arm: user/arm/file"

    upload = models.OneToOneField(Upload, models.PROTECT, primary_key=True, related_name="+")
    project = models.ForeignKey(Project, models.PROTECT, related_name="log_uploads")
    facts = models.JSONField(default=dict)  # for all of its files: `analytics.logs.facts.LogFacts`
    folders = models.CharField(max_length=10, choices=Folders, blank=True)
    file_count = models.PositiveIntegerField(null=True)  # null until a job has opened it
    files_read = models.PositiveIntegerField(default=0)
    added = models.PositiveIntegerField(default=0)
    continued = models.PositiveIntegerField(default=0)  # replaced a shorter copy
    duplicates = models.PositiveIntegerField(default=0)
    problem_count = models.PositiveIntegerField(default=0)
    problems = models.JSONField(default=list)  # the first of them: [{"file": ..., "message": ...}]
    removed_at = models.DateTimeField(null=True, blank=True)

    def __str__(self) -> str:
        return f"Upload {self.pk.hex[:8]}"

    def get_absolute_url(self) -> str:
        return reverse("log_upload", args=[self.pk])

    @property
    def status(self) -> str:
        return "removed" if self.removed_at else self.upload.status


class ProjectLogs(Project):
    """Gives each project's logs a line in the admin."""

    class Meta:
        proxy = True
        default_permissions = ()
        verbose_name = "project"
        verbose_name_plural = "projects' logs"


class LabelCorrection(models.Model):
    """A person's label for a reaction. It wins over every classifier."""

    trace = models.ForeignKey(Trace, models.CASCADE, related_name="label_corrections", db_index=False)
    step = models.PositiveIntegerField()
    label = models.CharField(max_length=20)
    corrected_by = models.ForeignKey(User, models.PROTECT, related_name="+")
    corrected_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["trace", "step"], name="one_label_for_step")]

    def __str__(self) -> str:
        return f"Label of step {self.step}"


class PseudonymKey(models.Model):
    """Turns a project's user ids into pseudonyms. Stored, so that they outlast a change of the secret key."""

    project = models.OneToOneField(Project, models.PROTECT, primary_key=True, related_name="+")
    encrypted_key = models.TextField()

    def __str__(self) -> str:
        return f"Pseudonym key {self.pk}"
