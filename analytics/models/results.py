from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.db.models import Q
from django.urls import reverse
from django.utils import timezone

from compliance.models import Project, User
from scoring.models import RubricVersion
from tasks.models import Arm, Round, Study


def _between(lowest: float, highest: float) -> list:
    return [MinValueValidator(lowest), MaxValueValidator(highest)]


class Thresholds(models.Model):
    """What a study fixes before it sees results. A study without a row uses the defaults."""

    study = models.OneToOneField(Study, models.PROTECT, related_name="thresholds")
    false_alert_percent = models.FloatField(
        "chance of any false alert (%)",
        default=5,
        validators=_between(0.1, 20),
        help_text="Over all the dimensions and planned rounds of a series. A change applies from the next series.",
    )
    planned_rounds = models.PositiveSmallIntegerField(
        "rounds in a series",
        default=12,
        validators=_between(1, 100),
        help_text="Fewer rounds make each test more sensitive. When they are used up, a new series begins.",
    )
    same_margin = models.FloatField(
        'margin for "same"',
        default=0.1,
        validators=_between(0.01, 1),
        help_text="Two arms are the same only if the whole interval of the GSB score lies this close to 0.",
    )
    steady_margin = models.FloatField(
        'margin for "steady"',
        default=0.25,
        validators=_between(0.01, 5),
        help_text="In rubric points. A trend is steady only if the whole interval of its change lies this close to 0.",
    )
    bad_score = models.PositiveSmallIntegerField(
        "highest bad score",
        default=2,
        validators=_between(1, 9),
        help_text="A score at or below this counts as a bad outcome.",
    )

    class Meta:
        verbose_name_plural = "thresholds"

    def __str__(self) -> str:
        return f"Thresholds of {self.study}"


class Result(models.Model):
    """A round's figures as they stood at one time. Later figures are a new row."""

    round = models.ForeignKey(Round, models.PROTECT, related_name="results")
    method_version = models.PositiveSmallIntegerField()
    seed = models.PositiveIntegerField()
    data = models.JSONField()
    # These two name experts' work, so they stay out of `data`, which clients get.
    judgment_ids = models.JSONField()
    severity = models.JSONField()  # {"offsets": {dimension: {expert: offset}}, "raters": {"arm:dimension": [expert]}}
    created_at = models.DateTimeField(default=timezone.now)
    shared_at = models.DateTimeField(null=True, blank=True)
    shared_by = models.ForeignKey(User, models.PROTECT, null=True, blank=True, related_name="+")
    withdrawn_at = models.DateTimeField(null=True, blank=True)  # a later sharing or release shows it again

    def __str__(self) -> str:
        return f"Results of {self.round}"

    @property
    def conclusion(self) -> str:
        return self.data["conclusion"]

    @property
    def is_provisional(self) -> bool:
        return self.round.status != Round.Status.RELEASED and not (
            self.round.released_at and self.created_at <= self.round.released_at
        )


class Series(models.Model):
    """One promise: at most `false_alert_percent` chance of any false alert over `planned_rounds` looks."""

    study = models.ForeignKey(Study, models.PROTECT, related_name="series")
    rubric_version = models.ForeignKey(RubricVersion, models.PROTECT, related_name="+")
    anchor = models.ForeignKey(Arm, models.PROTECT, null=True, related_name="+")
    baseline = models.ForeignKey(Round, models.PROTECT, null=True, related_name="+")
    false_alert_percent = models.FloatField()
    planned_rounds = models.PositiveSmallIntegerField()
    ended_at = models.DateTimeField(null=True)  # by a manager

    changeable_fields = ("ended_at",)

    class Meta:
        verbose_name_plural = "series"
        constraints = [
            models.CheckConstraint(
                condition=Q(anchor=None, baseline__isnull=False) | Q(anchor__isnull=False, baseline=None),
                name="series_has_one_reference",
            )
        ]

    def __str__(self) -> str:
        return f"Series of {self.study}"


class Look(models.Model):
    """The tests made when a round closed, and the level that each spent. Closing it again is another look."""

    round = models.ForeignKey(Round, models.PROTECT, related_name="looks")
    closed_at = models.DateTimeField()
    series = models.ForeignKey(Series, models.PROTECT, null=True, related_name="looks")  # null: nothing to test
    number = models.PositiveSmallIntegerField(null=True)
    data = models.JSONField()

    changeable_fields = ()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["round", "closed_at"], name="one_look_for_closing"),
            models.UniqueConstraint(fields=["series", "number"], name="one_look_number"),
        ]

    def __str__(self) -> str:
        return f"Look at {self.round}"


class Alert(models.Model):
    project = models.ForeignKey(Project, models.PROTECT, related_name="alerts")
    round = models.ForeignKey(Round, models.PROTECT, related_name="alerts")
    look = models.ForeignKey(Look, models.PROTECT, related_name="alerts")
    arm = models.ForeignKey(Arm, models.PROTECT, related_name="+")
    dimension = models.SlugField(max_length=60, db_index=False)
    is_anchored = models.BooleanField("anchored")
    drop = models.FloatField()
    summary = models.TextField()
    raised_at = models.DateTimeField("raised", default=timezone.now)
    shared_at = models.DateTimeField("shared with the client", null=True, blank=True)
    acknowledged_at = models.DateTimeField("acknowledged", null=True, blank=True)
    acknowledged_by = models.ForeignKey(User, models.PROTECT, null=True, blank=True, related_name="+")
    note = models.TextField(blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["look", "arm", "dimension"], name="one_alert_for_test")]

    def __str__(self) -> str:
        return f"Alert on {self.round}"

    def get_absolute_url(self) -> str:
        return reverse("alert", args=[self.pk])

    @property
    def is_superseded(self) -> bool:
        """Its round has been reopened since, and is tested again when it closes."""
        return self.round.closed_at is None or self.round.closed_at > self.raised_at

    @property
    def test(self) -> dict:
        """The test that raised it, with the level that it was held to."""
        found = next(t for t in self.look.data["tests"] if (t["arm"], t["dimension"]) == (self.arm_id, self.dimension))
        return {name: found[name] for name in ("change", "p_value", "smallest_detectable_drop")} | {
            name: self.look.data[name] for name in ("level", "reference")
        }
