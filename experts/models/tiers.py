from datetime import timedelta

from django.core.validators import MaxValueValidator
from django.db import models
from django.db.models import F, Q
from django.utils import timezone

from compliance.models import User
from core import prepared
from experts.models.people import LEVEL_CHOICES, Expert, Move, Stack


class TierQuerySet(models.QuerySet["Tier"]):
    def current(self) -> "TierQuerySet":
        return self.filter(Q(expires_at=None) | Q(expires_at__gt=prepared.now()), ended_at=None)


class Tier(models.Model):
    """A change ends one row and adds another, so the rows are also the history."""

    RENEWAL_NOTICE = timedelta(days=30)

    expert = models.ForeignKey(Expert, models.PROTECT, related_name="tiers")
    stack = models.ForeignKey(Stack, models.PROTECT, related_name="+")
    level = models.PositiveSmallIntegerField(choices=LEVEL_CHOICES)
    reason = models.TextField()
    set_by = models.ForeignKey(User, models.PROTECT, null=True, blank=True, related_name="+")
    set_at = models.DateTimeField(default=timezone.now)
    expires_at = models.DateTimeField(null=True, blank=True)
    ended_at = models.DateTimeField(null=True, blank=True)
    sample = models.PositiveIntegerField(default=0)  # checked judgments so far: the next change needs new ones

    objects = TierQuerySet.as_manager()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["expert", "stack"], condition=Q(ended_at=None), name="one_tier_in_stack"),
            models.CheckConstraint(condition=Q(level__range=(1, 5)), name="tier_in_range"),
        ]

    def __str__(self) -> str:
        return f"Tier {self.level} in {self.stack}{' withdrawn' if self.is_withdrawal else ''}"

    @property
    def is_withdrawal(self) -> bool:
        return self.expires_at == self.set_at

    @property
    def has_expired(self) -> bool:
        return self.expires_at is not None and self.expires_at <= (self.ended_at or timezone.now())

    @property
    def ends_soon(self) -> bool:
        return self.expires_at is not None and self.expires_at <= timezone.now() + self.RENEWAL_NOTICE

    @property
    def is_current(self) -> bool:
        return self.ended_at is None and not self.has_expired


class TierRule(models.Model):
    """What one tier takes. Zero asks for nothing."""

    level = models.PositiveSmallIntegerField("tier", choices=LEVEL_CHOICES, unique=True)
    min_years = models.PositiveSmallIntegerField("years of experience", default=0, validators=[MaxValueValidator(60)])
    min_exam = models.PositiveSmallIntegerField("exam score (%)", default=0, validators=[MaxValueValidator(100)])
    min_accepted = models.PositiveIntegerField("accepted judgments in the stack", default=0)
    min_quality = models.PositiveSmallIntegerField(
        "measured quality (%)", default=0, validators=[MaxValueValidator(100)]
    )

    class Meta:
        ordering = ["level"]

    def __str__(self) -> str:
        return f"Tier {self.level}"


class Quality(models.Model):
    """The latest totals that `qa` reported for an expert in a stack, over all projects."""

    expert = models.ForeignKey(Expert, models.PROTECT, related_name="qualities")
    stack = models.ForeignKey(Stack, models.PROTECT, related_name="+")
    accepted = models.PositiveIntegerField(default=0)
    right = models.PositiveIntegerField(default=0)
    checked = models.PositiveIntegerField(default=0)
    measured_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["expert", "stack"], name="one_quality_in_stack"),
            models.CheckConstraint(condition=Q(right__lte=F("checked")), name="quality_is_a_share"),
        ]

    def __str__(self) -> str:
        return f"{self.right} of {self.checked} right"


class TierProposal(models.Model):
    class Kind(models.TextChoices):
        FIRST = "first", "First tier"
        PROMOTION = "promotion"
        DEMOTION = "demotion"
        RENEWAL = "renewal"

    class Status(models.TextChoices):
        OPEN = "open"
        CONFIRMED = "confirmed"
        DECLINED = "declined"
        LAPSED = "lapsed"  # the tier or the evidence changed before anyone decided

    expert = models.ForeignKey(Expert, models.PROTECT, related_name="tier_proposals")
    stack = models.ForeignKey(Stack, models.PROTECT, related_name="+")
    kind = models.CharField(max_length=10, choices=Kind)
    before = models.PositiveSmallIntegerField()  # 0 when they hold no tier
    level = models.PositiveSmallIntegerField(choices=LEVEL_CHOICES)
    evidence = models.TextField()
    sample = models.PositiveIntegerField(default=0)  # checked judgments behind the evidence
    by_policy = models.BooleanField(default=True)  # or else by a project's quality rule
    status = models.CharField(max_length=10, choices=Status, default=Status.OPEN)
    created_at = models.DateTimeField("proposed", default=timezone.now)
    decided_by = models.ForeignKey(User, models.PROTECT, null=True, blank=True, related_name="+", db_index=False)
    decided_at = models.DateTimeField(null=True, blank=True)
    note = models.TextField(blank=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["expert", "stack"], condition=Q(status="open"), name="one_open_proposal")
        ]

    def __str__(self) -> str:
        return f"{self.expert}: tier {self.level} in {self.stack}"


class Appeal(models.Model):
    """Against a tier, or against a rejection or suspension."""

    class Status(models.TextChoices):
        OPEN = "open"
        UPHELD = "upheld"
        DENIED = "denied"

    expert = models.ForeignKey(Expert, models.PROTECT, related_name="appeals")
    tier = models.OneToOneField(Tier, models.PROTECT, null=True, blank=True, related_name="appeal")
    move = models.OneToOneField(Move, models.PROTECT, null=True, blank=True, related_name="appeal")
    reason = models.TextField()
    status = models.CharField(max_length=10, choices=Status, default=Status.OPEN)
    created_at = models.DateTimeField("made", default=timezone.now)
    reply = models.TextField(blank=True)
    decided_by = models.ForeignKey(User, models.PROTECT, null=True, blank=True, related_name="+", db_index=False)
    decided_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        verbose_name = "standing appeal"
        constraints = [
            models.CheckConstraint(
                condition=Q(tier=None, move__isnull=False) | Q(tier__isnull=False, move=None),
                name="appeal_of_tier_or_move",
            )
        ]

    def __str__(self) -> str:
        return f"Appeal by {self.expert}"

    @property
    def subject(self) -> str:
        return self.move.get_after_display() if self.move else str(self.tier)
