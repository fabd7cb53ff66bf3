from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.db.models import Q
from django.db.models.functions import Lower
from django.utils import timezone

from compliance.models import Client, Sensitivity, User

LEVELS = range(1, 6)  # of tiers and of difficulty, which are compared with each other
LEVEL_CHOICES = [(level, str(level)) for level in LEVELS]


class Stack(models.Model):
    name = models.CharField(max_length=100)

    class Meta:
        ordering = ["name"]
        constraints = [
            models.UniqueConstraint(
                Lower("name"), name="one_stack_name", violation_error_message="There is already such a stack."
            )
        ]

    def __str__(self) -> str:
        return self.name


class Expert(models.Model):
    class Status(models.TextChoices):
        SCREENING = "screening"
        EXAM = "exam"
        NDA = "nda", "NDA"
        PROBATION = "probation"
        ACTIVE = "active"
        REJECTED = "rejected"
        SUSPENDED = "suspended"
        RETIRED = "retired"

    WORKING = (Status.PROBATION, Status.ACTIVE)

    user = models.OneToOneField(User, models.PROTECT, related_name="expert")
    status = models.CharField(max_length=10, choices=Status, default=Status.SCREENING)
    clearance = models.PositiveSmallIntegerField(choices=Sensitivity, default=Sensitivity.INTERNAL)
    stacks = models.ManyToManyField(Stack, blank=True, related_name="+")
    years_of_experience = models.PositiveSmallIntegerField(default=0, validators=[MaxValueValidator(60)])
    employers = models.TextField(blank=True)
    languages = models.CharField(max_length=200, blank=True)
    hours_a_week = models.PositiveSmallIntegerField(
        null=True, blank=True, validators=[MinValueValidator(1), MaxValueValidator(80)], help_text="Empty is full-time."
    )
    away_until = models.DateField(null=True, blank=True)
    capacity = models.PositiveSmallIntegerField(
        default=3, validators=[MinValueValidator(1)], help_text="How many assignments they may hold at once."
    )
    conflicts = models.ManyToManyField(Client, blank=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return str(self.user)

    @property
    def is_away(self) -> bool:
        return self.away_until is not None and self.away_until > timezone.now().date()


class TierQuerySet(models.QuerySet["Tier"]):
    def current(self) -> "TierQuerySet":
        return self.filter(Q(expires_at=None) | Q(expires_at__gt=timezone.now()), ended_at=None)


class Tier(models.Model):
    """A change ends one row and adds another, so the rows are also the history."""

    expert = models.ForeignKey(Expert, models.PROTECT, related_name="tiers")
    stack = models.ForeignKey(Stack, models.PROTECT, related_name="+")
    level = models.PositiveSmallIntegerField(choices=LEVEL_CHOICES)
    reason = models.TextField()
    set_by = models.ForeignKey(User, models.PROTECT, null=True, blank=True, related_name="+")
    set_at = models.DateTimeField(default=timezone.now)
    expires_at = models.DateTimeField(null=True, blank=True)
    ended_at = models.DateTimeField(null=True, blank=True)

    objects = TierQuerySet.as_manager()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["expert", "stack"], condition=Q(ended_at=None), name="one_tier_in_stack"),
            models.CheckConstraint(condition=Q(level__range=(1, 5)), name="tier_in_range"),
        ]

    def __str__(self) -> str:
        return f"Tier {self.level} in {self.stack}"


class Work(models.TextChoices):
    """What is paid for. The three kinds of judgment share their values with a seat's roles."""

    RUN = "run", "Run"
    OWNER = "owner", "Owner's judgment"
    REVIEWER = "reviewer", "Review"
    ADJUDICATOR = "adjudicator", "Adjudication"
