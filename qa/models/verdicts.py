from django.db import models
from django.db.models import Q
from django.utils import timezone

from compliance.models import User
from tasks.models import Task


class VerdictQuerySet(models.QuerySet["Verdict"]):
    def current(self) -> "VerdictQuerySet":
        """One for each settled work task. Statistics and releases read these."""
        return self.filter(is_current=True, task__station=Task.Station.SETTLED)


class Verdict(models.Model):
    """The final values for a task. Run ids are JSON keys, so they are text."""

    class Method(models.TextChoices):
        SINGLE = "single", "One judgment"
        CONSENSUS = "consensus", "Consensus"
        ADJUDICATOR = "adjudicator", "An adjudicator"
        MANAGER = "manager", "A manager"

    task = models.ForeignKey(Task, models.PROTECT, related_name="verdicts")
    is_current = models.BooleanField("current", default=True)
    method = models.CharField("reached by", max_length=12, choices=Method)
    is_reviewed = models.BooleanField("reviewed")  # two experts or more judged the task
    judgment_ids = models.JSONField()  # what it rests on, in order, with the adjudicator's
    scores = models.JSONField()  # {run id: {dimension key: value}}; a median may end in .5, and null is no score
    preference = models.JSONField(default=dict)  # {run id: rank} as in a judgment; empty for one run
    tie = models.CharField(max_length=10, blank=True)  # both good or both bad, when two runs are the same
    dimension_preferences = models.JSONField(default=dict)  # {dimension key: {run id: rank}}
    reason = models.TextField(blank=True)  # a manager's; an adjudicator's is the comment of their judgment
    manager = models.ForeignKey(User, models.PROTECT, null=True, blank=True, related_name="+")
    created_at = models.DateTimeField("reached", default=timezone.now)

    objects = VerdictQuerySet.as_manager()
    changeable_fields = ("is_current",)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["task"], condition=Q(is_current=True), name="one_current_verdict"),
            models.CheckConstraint(
                condition=~Q(method="manager") | (Q(manager__isnull=False) & ~Q(reason="")),
                name="manager_signs_verdict",
            ),
        ]

    def __str__(self) -> str:
        return f"Verdict on {self.task}"
