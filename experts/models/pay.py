from django.core.validators import MinValueValidator
from django.db import models
from django.db.models import Q
from django.utils import timezone

from compliance.models import Project, User
from experts.models.people import LEVEL_CHOICES, Expert


class Work(models.TextChoices):
    """What is paid for. The three kinds of judgment share their values with a seat's roles."""

    RUN = "run", "Run"
    OWNER = "owner", "Owner's judgment"
    REVIEWER = "reviewer", "Review"
    ADJUDICATOR = "adjudicator", "Adjudication"


class Rate(models.Model):
    """A change adds a row, so that work is paid what was shown when it was claimed."""

    work = models.CharField(max_length=12, choices=Work)
    difficulty = models.PositiveSmallIntegerField(choices=LEVEL_CHOICES)
    amount = models.DecimalField(max_digits=10, decimal_places=2, validators=[MinValueValidator(0)])
    set_by = models.ForeignKey(User, models.PROTECT, related_name="+", db_index=False)
    set_at = models.DateTimeField("in force from", default=timezone.now)

    changeable_fields = ()

    class Meta:
        constraints = [models.CheckConstraint(condition=Q(amount__gte=0), name="rate_is_not_negative")]

    def __str__(self) -> str:
        return f"{self.get_work_display()} at difficulty {self.difficulty}"


class Earning(models.Model):
    """One line of the ledger. Lines never change: a correction is another line."""

    class Kind(models.TextChoices):
        EARNED = "earned"
        UNPRICED = "unpriced", "No rate yet"  # earned while there was no rate; a later line can pay it
        PRICED = "priced", "Priced later"
        REVERSAL = "reversal"

    expert = models.ForeignKey(Expert, models.PROTECT, related_name="earnings", db_index=False)
    project = models.ForeignKey(Project, models.PROTECT, related_name="+")
    kind = models.CharField(max_length=10, choices=Kind, default=Kind.EARNED)
    work = models.CharField(max_length=12, choices=Work)
    difficulty = models.PositiveSmallIntegerField(choices=LEVEL_CHOICES)
    amount = models.DecimalField(max_digits=10, decimal_places=2)
    key = models.CharField(max_length=80, unique=True)  # names the work, so that it is paid once
    corrects = models.OneToOneField("self", models.PROTECT, null=True, blank=True, related_name="correction")
    reason = models.TextField(blank=True)
    made_by = models.ForeignKey(User, models.PROTECT, null=True, blank=True, related_name="+", db_index=False)
    made_at = models.DateTimeField("date", default=timezone.now)

    changeable_fields = ("reason",)

    class Meta:
        verbose_name = "ledger line"
        verbose_name_plural = "ledger"
        indexes = [
            models.Index(fields=["expert", "made_at"], name="earnings_by_expert"),
            models.Index(fields=["project"], condition=Q(kind="unpriced"), name="unpriced_earnings"),
        ]
        constraints = [
            models.CheckConstraint(
                condition=Q(kind="reversal", amount__lt=0, corrects__isnull=False)
                | (~Q(kind="reversal") & Q(amount__gte=0)),
                name="only_reversals_are_negative",
            )
        ]

    def __str__(self) -> str:
        return f"{self.get_work_display()} by {self.expert}"
