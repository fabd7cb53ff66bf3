"""What managers decide about single judgments and single experts."""

from django.db import models
from django.db.models import Q
from django.utils import timezone

from compliance.models import Project, User
from experts.models import Expert
from scoring.models import Judgment
from tasks.models import Assignment, Round


class Flag(models.Model):
    """A reason to look. It changes nothing until a manager decides."""

    class Kind(models.TextChoices):
        TOO_FAST = "too_fast", "Too fast for the trace"
        SAME_SCORE = "same_score", "The same score everywhere"
        REUSED_REASONS = "reused_reasons", "Reasons reused from other tasks"
        CONTRADICTION = "contradiction", "Preference contradicts the scores"
        LOW_CORRELATION = "low_correlation", "Does not track quality"
        CONSTANT = "constant", "Always the same score"

    class Status(models.TextChoices):
        OPEN = "open"
        DISMISSED = "dismissed"
        CONFIRMED = "confirmed"

    project = models.ForeignKey(Project, models.PROTECT, related_name="+", db_index=False)
    expert = models.ForeignKey(Expert, models.PROTECT, related_name="flags")
    # It is about one judgment, or about the expert's work across a round.
    judgment = models.ForeignKey(Judgment, models.PROTECT, null=True, related_name="flags", db_index=False)
    round = models.ForeignKey(Round, models.PROTECT, null=True, related_name="+", db_index=False)
    kind = models.CharField(max_length=20, choices=Kind)
    evidence = models.CharField(max_length=500)  # our own sentence, with no text from a task or a judgment
    status = models.CharField(max_length=10, choices=Status, default=Status.OPEN)
    raised_at = models.DateTimeField(default=timezone.now)
    decided_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+", db_index=False)
    decided_at = models.DateTimeField(null=True)
    note = models.TextField(blank=True)

    class Meta:
        indexes = [models.Index(fields=["project", "status"], name="flags_by_status")]
        constraints = [
            models.UniqueConstraint(fields=["judgment", "kind"], name="one_flag_on_judgment"),
            models.UniqueConstraint(fields=["round", "expert", "kind"], name="one_flag_in_round"),
            models.CheckConstraint(
                condition=Q(judgment=None, round__isnull=False) | Q(judgment__isnull=False, round=None),
                name="flag_on_judgment_or_round",
            ),
        ]

    def __str__(self) -> str:
        return self.get_kind_display()

    @property
    def in_round(self) -> Round | None:
        return self.judgment.task.round if self.judgment else self.round


class SpotCheck(models.Model):
    class Outcome(models.TextChoices):
        ACCEPTED = "accepted"
        REWORK = "rework", "Returned for rework"
        REJECTED = "rejected"

    project = models.ForeignKey(Project, models.PROTECT, related_name="+", db_index=False)
    judgment = models.OneToOneField(Judgment, models.PROTECT, related_name="spot_check")
    is_drawn = models.BooleanField("drawn at random", default=False)
    created_at = models.DateTimeField(default=timezone.now)
    outcome = models.CharField(max_length=10, choices=Outcome, blank=True)  # empty while it waits
    comment = models.TextField(blank=True)  # the expert reads it
    decided_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+", db_index=False)
    decided_at = models.DateTimeField(null=True)

    class Meta:
        indexes = [models.Index(fields=["project", "outcome"], name="spot_checks_by_outcome")]

    def __str__(self) -> str:
        return f"Spot check: {self.judgment.task}"

    @property
    def why(self) -> str:
        if self.judgment.supersedes_id:
            return "Revised after rework"
        return "Drawn at random" if self.is_drawn else "Picked by a manager"


class Appeal(models.Model):
    class Outcome(models.TextChoices):
        UPHELD = "upheld"
        DENIED = "denied"

    spot_check = models.OneToOneField(SpotCheck, models.PROTECT, related_name="appeal")
    reason = models.TextField()
    created_at = models.DateTimeField(default=timezone.now)
    outcome = models.CharField(max_length=10, choices=Outcome, blank=True)  # empty while it waits
    reply = models.TextField(blank=True)
    decided_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+", db_index=False)
    decided_at = models.DateTimeField(null=True)

    def __str__(self) -> str:
        return f"Appeal by {self.spot_check.judgment.expert}"


class Exclusion(models.Model):
    """A decision to stop counting an expert's work in a round. In a released round it waits for a reopening."""

    project = models.ForeignKey(Project, models.PROTECT, related_name="+")
    round = models.ForeignKey(Round, models.PROTECT, related_name="exclusions")
    expert = models.ForeignKey(Expert, models.PROTECT, related_name="+")
    # Set when a spot check rejected just this one. Otherwise it is all their work in the round.
    assignment = models.ForeignKey(Assignment, models.PROTECT, null=True, related_name="+", db_index=False)
    judgments = models.PositiveIntegerField(default=0)
    reason = models.TextField()
    decided_by = models.ForeignKey(User, models.PROTECT, related_name="+", db_index=False)
    decided_at = models.DateTimeField(default=timezone.now)
    carried_out_at = models.DateTimeField(null=True)

    def __str__(self) -> str:
        return f"Work of {self.expert} in {self.round}"


class PeerComparison(models.Model):
    """An expert against the others on the same runs, as the round's latest gate check found it."""

    round = models.ForeignKey(Round, models.PROTECT, related_name="+", db_index=False)
    expert = models.ForeignKey(Expert, models.PROTECT, related_name="+")
    shared_items = models.PositiveIntegerField()
    correlation = models.JSONField()  # each of these holds the fields of a `stats.intervals.Interval`
    offset = models.JSONField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["round", "expert"], name="one_peer_comparison")]

    def __str__(self) -> str:
        return f"{self.expert} in {self.round}"
