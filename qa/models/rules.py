from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.db.models import Q
from django.utils import timezone

from compliance.models import Project, User
from experts.models import Expert

RECENT = 50  # a share looks back this far, so that an expert can recover


class Rule(models.Model):
    class Measure(models.TextChoices):
        GOLD_ACCURACY = "gold_accuracy", "Gold answered right (%)"
        REJECTED = "rejected", "Spot checks rejected (%)"
        CONFIRMED_FLAGS = "confirmed_flags", "Judgments with a confirmed flag (%)"
        CORRELATION = "correlation", "Correlation with other experts"

    class Condition(models.TextChoices):
        BELOW = "below", "is below"
        ABOVE = "above", "is above"

    class Action(models.TextChoices):
        RAISE_GOLD = "raise_gold", "Raise the gold rate"
        PAUSE = "pause", "Pause for review"
        PROPOSE_LOWER = "propose_lower", "Propose a lower tier"
        PROPOSE_HIGHER = "propose_higher", "Propose a higher tier"

    project = models.ForeignKey(Project, models.PROTECT, related_name="+")
    measure = models.CharField(max_length=20, choices=Measure)
    condition = models.CharField(max_length=5, choices=Condition, default=Condition.BELOW)
    limit = models.FloatField(help_text="From 0 to 100 for a share, and from -1 to 1 for the correlation.")
    min_sample = models.PositiveSmallIntegerField(
        "minimum sample",
        default=10,
        validators=[MinValueValidator(1), MaxValueValidator(RECENT)],
        help_text="The rule stays quiet until the measure rests on this many.",
    )
    action = models.CharField(max_length=20, choices=Action)
    is_active = models.BooleanField("active", default=True)

    def __str__(self) -> str:
        condition = f"{self.measure_name} {self.get_condition_display()} {self.limit_text}"
        return f"{condition}: {self.get_action_display().lower()}"

    @property
    def measure_name(self) -> str:
        return self.get_measure_display().removesuffix(" (%)")

    @property
    def limit_text(self) -> str:
        return f"{self.limit:g}{'' if self.measure == self.Measure.CORRELATION else '%'}"


class Firing(models.Model):
    """One episode: from when a rule's condition began to hold for an expert until it no longer did."""

    rule = models.ForeignKey(Rule, models.PROTECT, related_name="firings")
    expert = models.ForeignKey(Expert, models.PROTECT, related_name="+")
    summary = models.CharField(max_length=300)  # the measure and the rule as they stood, since both change
    action = models.CharField(max_length=20, choices=Rule.Action)
    effect = models.CharField(max_length=300)
    paused_from = models.CharField(max_length=10, choices=Expert.Status, blank=True)
    fired_at = models.DateTimeField(default=timezone.now)
    ended_at = models.DateTimeField(null=True)
    reviewed_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+", db_index=False)
    reviewed_at = models.DateTimeField(null=True)

    class Meta:
        verbose_name = "rule firing"
        constraints = [
            models.UniqueConstraint(fields=["expert", "rule"], condition=Q(ended_at=None), name="one_open_episode")
        ]

    def __str__(self) -> str:
        return f"{self.get_action_display()}: {self.expert}"
