from typing import Any

from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.utils import timezone

from compliance.models import Project, User
from tasks.models import Round

PERCENT = [MaxValueValidator(100)]
ALPHA = [MinValueValidator(0.0), MaxValueValidator(0.99)]


class GatePolicy(models.Model):
    """A project without a row has these defaults. An empty limit is not required, which the report says."""

    project = models.OneToOneField(Project, models.PROTECT, related_name="gate_policy")

    score_tolerance = models.PositiveSmallIntegerField(
        "levels apart that still agree", default=1, help_text="Counted from the middle score."
    )
    agreeing_percent = models.PositiveSmallIntegerField(
        "judgments that must agree (%)",
        default=75,
        validators=[MinValueValidator(51), *PERCENT],
        help_text="On each score, and on not preferring opposite runs. At 75, three of three must, or three of four.",
    )
    doubt_reviewers = models.PositiveSmallIntegerField(
        "reviewers added on doubt",
        default=1,
        validators=[MaxValueValidator(5)],
        help_text="One at a time, before the task goes to an adjudicator.",
    )
    wait_hours = models.PositiveSmallIntegerField(
        "hours to wait for an added seat",
        default=24,
        validators=[MinValueValidator(1)],
        help_text="If nobody has taken it by then, the task moves on: to an adjudicator, and then to a manager.",
    )

    min_tasks = models.PositiveIntegerField("settled tasks, at least", default=30, validators=[MinValueValidator(1)])
    min_coverage_percent = models.PositiveSmallIntegerField(
        "settled, of the tasks wanted (%)", default=80, validators=PERCENT
    )
    min_reviewed_percent = models.PositiveSmallIntegerField(
        "judged by two experts (%)", default=20, null=True, blank=True, validators=PERCENT
    )
    min_alpha = models.FloatField(
        "alpha for each dimension",
        default=0.5,
        null=True,
        blank=True,
        validators=ALPHA,
        help_text="The lower bound of its interval must be above this. Empty: results are marked descriptive only.",
    )
    min_preference_alpha = models.FloatField(
        "alpha for the preference",
        default=0.3,
        null=True,
        blank=True,
        validators=ALPHA,
        help_text="Lower, because a choice between two close runs is noisier than a score.",
    )
    min_gold_percent = models.PositiveSmallIntegerField(
        "gold answered right (%)", default=70, null=True, blank=True, validators=PERCENT
    )
    min_gold_answers = models.PositiveSmallIntegerField(
        "gold answers, at least", default=3, validators=[MinValueValidator(1)]
    )
    max_generosity = models.FloatField(
        "gap between owners and reviewers",
        default=0.5,
        null=True,
        blank=True,
        validators=[MinValueValidator(0.01)],
        help_text="In levels, either way, on the tasks drawn at random for review.",
    )
    max_outlier_percent = models.PositiveSmallIntegerField(
        "judgments by raters who stand out (%)",
        default=2,
        null=True,
        blank=True,
        validators=PERCENT,
        help_text="Raters whose scores do not follow the others', or never vary. Being harsh does not count.",
    )
    max_open_flags = models.PositiveIntegerField("open flags, at most", default=0, null=True, blank=True)
    max_expert_percent = models.PositiveSmallIntegerField(
        "one expert's share of judgments (%)", default=40, null=True, blank=True, validators=PERCENT
    )
    min_mix_percent = models.PositiveSmallIntegerField(
        "each target of the task mix met (%)", default=80, null=True, blank=True, validators=PERCENT
    )

    class Meta:
        verbose_name_plural = "gate policies"

    def __str__(self) -> str:
        return f"Gate policy of {self.project}"

    @property
    def descriptive_only(self) -> bool:
        return self.min_alpha is None


class Outcome(models.TextChoices):
    PASS = "pass", "Pass"
    FAIL = "fail", "Fail"
    MORE_NEEDED = "more_needed", "More judgments needed"
    NOT_REQUIRED = "not_required", "Not required"


class GateResult(models.Model):
    round = models.ForeignKey(Round, models.PROTECT, related_name="gate_results")
    digest = models.CharField(max_length=64)  # of the data and policy that it saw
    method_version = models.PositiveSmallIntegerField()
    seed = models.PositiveIntegerField()
    policy = models.JSONField()
    descriptive_only = models.BooleanField()
    checks = models.JSONField()  # a list of `qa.gate.checks.Check`, as dictionaries
    figures = models.JSONField()  # names no expert, so a client may read all of it
    # For managers alone.
    raters = models.JSONField()  # a list of `qa.agreement.raters.RaterResult`, as dictionaries
    leads = models.JSONField()  # the tasks to look at: the most disputed, and those whose text holds a secret
    run_by = models.ForeignKey(User, models.PROTECT, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)

    changeable_fields = ()

    def __str__(self) -> str:
        return f"Gate result of {self.round}"

    def blocking_checks(self) -> list[dict[str, Any]]:
        """Those that neither passed nor were waived."""
        waived = {waiver.check_key for waiver in self.waivers.all()}
        unmet = (Outcome.FAIL, Outcome.MORE_NEEDED)
        return [check for check in self.checks if check["outcome"] in unmet and check["key"] not in waived]


class Waiver(models.Model):
    result = models.ForeignKey(GateResult, models.PROTECT, related_name="waivers", db_index=False)
    check_key = models.CharField(max_length=80)
    reason = models.TextField()
    signed_by = models.ForeignKey(User, models.PROTECT, related_name="+")
    signed_at = models.DateTimeField(default=timezone.now)

    changeable_fields = ()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["result", "check_key"], name="one_waiver"),
            models.CheckConstraint(condition=~models.Q(reason=""), name="waiver_has_reason"),
        ]

    def __str__(self) -> str:
        return f"Waiver of {self.check_key}"
