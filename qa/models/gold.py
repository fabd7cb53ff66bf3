from django.core.validators import MaxValueValidator
from django.db import models
from django.utils import timezone

from compliance.models import Project, User
from qa.models.references import Reference
from scoring.models import Judgment
from tasks.models import Assignment, Task

PERCENT = [MaxValueValidator(100)]


class CheckRates(models.Model):
    """How often a claimed review is gold, where there is gold that fits, and how often a judgment is checked."""

    project = models.OneToOneField(Project, models.PROTECT, related_name="check_rates")
    gold_percent = models.PositiveSmallIntegerField(
        "gold (%)", default=10, validators=PERCENT, help_text="Of claimed reviews. 0 switches gold off for everyone."
    )
    probation_percent = models.PositiveSmallIntegerField("gold on probation (%)", default=30, validators=PERCENT)
    raised_percent = models.PositiveSmallIntegerField("gold after a rule (%)", default=40, validators=PERCENT)
    spot_check_percent = models.PositiveSmallIntegerField(
        "spot checks (%)",
        default=0,
        validators=PERCENT,
        help_text="Of submitted judgments, drawn at random into the review queue. At 0, you draw them yourself.",
    )

    class Meta:
        verbose_name = verbose_name_plural = "check rates"

    def __str__(self) -> str:
        return f"Check rates of {self.project}"


class Gold(models.Model):
    """A task with a reference answer. Experts meet only its copies, one in each round that it fits."""

    class Status(models.TextChoices):
        IN_USE = "in_use", "In use"
        SUSPECT = "suspect"
        RETIRED = "retired"

    project = models.ForeignKey(Project, models.PROTECT, related_name="+")
    source = models.OneToOneField(Task, models.PROTECT, related_name="gold")
    reference = models.OneToOneField(Reference, models.PROTECT, related_name="+")
    is_promoted = models.BooleanField("promoted from a verdict", default=False)
    status = models.CharField(max_length=10, choices=Status, default=Status.IN_USE)
    # Whoever knows the task or its answer without having held a seat on it or on a copy.
    known_to = models.ManyToManyField(User, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)
    vouched_at = models.DateTimeField(default=timezone.now)  # only later results can make it suspect
    suspected_at = models.DateTimeField(null=True)
    note = models.TextField(blank=True)  # why it is suspect, or was kept or retired

    class Meta:
        verbose_name = "gold task"

    def __str__(self) -> str:
        return str(self.source)


class GoldResultQuerySet(models.QuerySet["GoldResult"]):
    def telling(self) -> "GoldResultQuerySet":
        """Results that say something about the expert. Suspect and retired gold counts against nobody."""
        return self.filter(gold__status=Gold.Status.IN_USE)

    def counted(self) -> "GoldResultQuerySet":
        return self.telling().filter(judgment__assignment__status=Assignment.Status.COUNTED)


class GoldResult(models.Model):
    judgment = models.OneToOneField(Judgment, models.PROTECT, related_name="gold_result")
    gold = models.ForeignKey(Gold, models.PROTECT, related_name="results")
    is_right = models.BooleanField()

    objects = GoldResultQuerySet.as_manager()

    def __str__(self) -> str:
        return "Right" if self.is_right else "Missed"
