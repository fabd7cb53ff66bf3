from django.db import models
from django.db.models import Q
from django.utils import timezone

from compliance.models import User
from experts.models import Expert
from scoring.models.rubrics import Dimension, RubricVersion
from tasks.models import Assignment, Run, SeatRole, Task


class JudgmentQuerySet(models.QuerySet["Judgment"]):
    def counted(self) -> "JudgmentQuerySet":
        """The latest revision of each judgment that fills a seat. Verdicts and releases read these."""
        return self.filter(assignment__status=Assignment.Status.COUNTED, superseded_by=None)

    def independent(self) -> "JudgmentQuerySet":
        """First revisions, made without sight of feedback or of anyone else's answers. Agreement reads these."""
        counted = self.filter(assignment__status=Assignment.Status.COUNTED, revision=1)
        return counted.exclude(role=SeatRole.ADJUDICATOR)


class Judgment(models.Model):
    assignment = models.ForeignKey(Assignment, models.PROTECT, related_name="judgments", db_index=False)
    task = models.ForeignKey(Task, models.PROTECT, related_name="judgments")
    expert = models.ForeignKey(Expert, models.PROTECT, related_name="judgments", db_index=False)
    role = models.CharField(max_length=12, choices=SeatRole)
    rubric_version = models.ForeignKey(RubricVersion, models.PROTECT, related_name="+", db_index=False)
    revision = models.PositiveSmallIntegerField(default=1)
    supersedes = models.OneToOneField("self", models.PROTECT, null=True, related_name="superseded_by")
    is_blind = models.BooleanField()
    comment = models.TextField(blank=True)  # on the whole task: why this preference, or an adjudicator's reason
    criteria = models.JSONField(default=list)  # what decided the task: [{"text": ..., "met": {run id: bool}}]
    active_seconds = models.PositiveIntegerField(null=True)  # null when no workbench measured it
    submitted_at = models.DateTimeField(default=timezone.now)

    objects = JudgmentQuerySet.as_manager()
    changeable_fields = ()

    class Meta:
        indexes = [models.Index(fields=["expert", "id"], name="judgments_by_expert")]
        constraints = [models.UniqueConstraint(fields=["assignment", "revision"], name="one_judgment_revision")]

    def __str__(self) -> str:
        return f"Judgment {self.pk}"

    @property
    def counts(self) -> bool:
        """Whether its assignment fills a seat: not so when it came too late, or was excluded."""
        return self.assignment.status == Assignment.Status.COUNTED


class RunAnswer(models.Model):
    """What a judgment says about one run as a whole."""

    class Result(models.TextChoices):
        ACCEPTED = "accepted", "Usable as it is"
        AFTER_EDITS = "after_edits", "Usable after my own edits"
        UNUSABLE = "unusable", "Not usable"

    judgment = models.ForeignKey(Judgment, models.PROTECT, related_name="run_answers", db_index=False)
    run = models.ForeignKey(Run, models.PROTECT, related_name="+", db_index=False)
    side = models.PositiveSmallIntegerField()  # where it was shown, from 1
    reason = models.TextField(blank=True)
    citations = models.JSONField(default=list)  # step numbers in the run's trace
    # The owner alone answers these.
    result = models.CharField(max_length=12, choices=Result, blank=True)
    interventions = models.PositiveSmallIntegerField(null=True)
    rework_rounds = models.PositiveSmallIntegerField(null=True)

    changeable_fields = ()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["judgment", "run"], name="one_answer_for_run")]

    def __str__(self) -> str:
        return f"Answer on run {self.run_id}"


class Score(models.Model):
    class Abstention(models.TextChoices):
        NOT_APPLICABLE = "not_applicable", "Not applicable"
        CANNOT_JUDGE = "cannot_judge", "Cannot judge"

    judgment = models.ForeignKey(Judgment, models.PROTECT, related_name="scores")
    run = models.ForeignKey(Run, models.PROTECT, related_name="+", db_index=False)
    dimension = models.ForeignKey(Dimension, models.PROTECT, related_name="+", db_index=False)
    turn = models.PositiveIntegerField(null=True)  # null for the whole run
    value = models.PositiveSmallIntegerField(null=True)
    abstention = models.CharField(max_length=15, choices=Abstention, blank=True)
    reason = models.TextField(blank=True)
    citations = models.JSONField(default=list)

    changeable_fields = ()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["judgment", "run", "dimension"], condition=Q(turn=None), name="one_score"),
            models.UniqueConstraint(
                fields=["judgment", "run", "dimension", "turn"], condition=Q(turn__isnull=False), name="one_turn_score"
            ),
            models.CheckConstraint(
                condition=Q(value__isnull=False, value__gte=1, abstention="") | (Q(value=None) & ~Q(abstention="")),
                name="score_or_abstention",
            ),
        ]

    def __str__(self) -> str:
        return str(self.value or self.get_abstention_display())


class Preference(models.Model):
    class Tie(models.TextChoices):
        BOTH_GOOD = "both_good", "Both good"
        BOTH_BAD = "both_bad", "Both bad"

    judgment = models.ForeignKey(Judgment, models.PROTECT, related_name="preferences")
    dimension = models.ForeignKey(
        Dimension, models.PROTECT, null=True, related_name="+", db_index=False
    )  # null: overall
    ranks = models.JSONField()  # {run id: rank}: 1 is best, and tied runs share a rank, as in 1, 1, 3
    tie = models.CharField(max_length=10, choices=Tie, blank=True)  # when two runs are the same

    changeable_fields = ()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["judgment"], condition=Q(dimension=None), name="one_overall_preference"),
            models.UniqueConstraint(fields=["judgment", "dimension"], name="one_preference"),
        ]

    def __str__(self) -> str:
        return f"Preference in judgment {self.judgment_id}"


class StepLabel(models.Model):
    class Failure(models.TextChoices):
        MISREAD_TASK = "misread_task", "Misread the task"
        IGNORED_INSTRUCTION = "ignored_instruction", "Ignored an instruction"
        WRONG_CODE = "wrong_code", "Wrong code"
        WRONG_TOOL_USE = "wrong_tool_use", "Wrong tool use"
        MISSED_ERROR = "missed_error", "Missed an error"
        FALSE_CLAIM = "false_claim", "False claim"
        NEEDLESS_QUESTION = "needless_question", "Needless question"
        NEEDLESS_WORK = "needless_work", "Needless work or a loop"
        UNSAFE_ACTION = "unsafe_action", "Unsafe action"
        GAVE_UP = "gave_up", "Stopped too early"
        OTHER = "other"

    judgment = models.ForeignKey(Judgment, models.PROTECT, related_name="step_labels", db_index=False)
    run = models.ForeignKey(Run, models.PROTECT, related_name="+", db_index=False)
    step = models.PositiveIntegerField()  # its number in the run's trace
    is_good = models.BooleanField()
    failure = models.CharField(max_length=20, choices=Failure, blank=True)

    changeable_fields = ()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["judgment", "run", "step"], name="one_step_label"),
            models.CheckConstraint(
                condition=Q(is_good=True, failure="") | (Q(is_good=False) & ~Q(failure="")), name="bad_step_has_failure"
            ),
        ]

    def __str__(self) -> str:
        return f"Step {self.step}"


class Draft(models.Model):
    assignment = models.OneToOneField(Assignment, models.PROTECT, primary_key=True, related_name="draft")
    revision = models.PositiveIntegerField(default=0)
    answers = models.JSONField(default=dict)
    active_seconds = models.PositiveIntegerField(default=0)
    saved_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"Draft {self.revision}"


class Rework(models.Model):
    """A request to revise a judgment. It is open until another judgment supersedes that one."""

    judgment = models.OneToOneField(Judgment, models.PROTECT, related_name="rework")
    comment = models.TextField()
    requested_by = models.ForeignKey(User, models.PROTECT, related_name="+")
    requested_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"Rework of judgment {self.judgment_id}"
