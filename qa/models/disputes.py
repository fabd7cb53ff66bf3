from django.db import models
from django.db.models import Q
from django.utils import timezone

from compliance.models import Project, User
from scoring.models import Judgment
from tasks.models import Task


class ClientDispute(models.Model):
    """A client's objection to a row of a release. The release stays as it is: the remedy is a correction."""

    class About(models.TextChoices):
        VERDICT = "verdict", "The verdict"
        TASK = "task", "The task or one of its traces"
        JUDGMENT = "judgment", "One judgment"

    class Outcome(models.TextChoices):
        UPHELD = "upheld"
        DECLINED = "declined"

    project = models.ForeignKey(Project, models.PROTECT, related_name="+", db_index=False)
    task = models.ForeignKey(Task, models.PROTECT, related_name="client_disputes")
    release_version = models.PositiveSmallIntegerField()  # of the task's round
    about = models.CharField(max_length=10, choices=About)
    judgment = models.ForeignKey(Judgment, models.PROTECT, null=True, blank=True, related_name="+", db_index=False)
    reason = models.TextField()
    raised_by = models.ForeignKey(User, models.PROTECT, related_name="+", db_index=False)
    raised_at = models.DateTimeField("raised", default=timezone.now)
    outcome = models.CharField(max_length=10, choices=Outcome, blank=True)  # empty while it waits
    answer = models.TextField(blank=True)
    answered_by = models.ForeignKey(User, models.PROTECT, null=True, blank=True, related_name="+", db_index=False)
    answered_at = models.DateTimeField("answered", null=True, blank=True)

    class Meta:
        verbose_name = "client's dispute"
        verbose_name_plural = "clients' disputes"
        indexes = [models.Index(fields=["project", "outcome"], name="client_disputes_by_outcome")]
        constraints = [
            models.CheckConstraint(
                condition=Q(about="judgment", judgment__isnull=False) | (~Q(about="judgment") & Q(judgment=None)),
                name="dispute_names_its_judgment",
            ),
            models.CheckConstraint(condition=Q(outcome="") | ~Q(answer=""), name="dispute_gets_an_answer"),
        ]

    def __str__(self) -> str:
        return f"Dispute on {self.task}"
