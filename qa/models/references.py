from django.db import models
from django.utils import timezone

from compliance.models import User
from scoring.models import RubricVersion
from tasks.models import Task


class Reference(models.Model):
    """The right answer for a task. It names runs by position and dimensions by key, so it fits the task's copies."""

    task = models.OneToOneField(Task, models.PROTECT, related_name="reference")
    rubric_version = models.ForeignKey(RubricVersion, models.PROTECT, related_name="+", db_index=False)
    scores = models.JSONField()  # [{"position": 1, "dimension": key, "value": 4, "tolerance": 1}]
    ranks = models.JSONField(default=dict, blank=True)  # {position: rank}; empty when no preference is expected
    explanation = models.TextField(blank=True)
    written_by = models.ForeignKey(User, models.PROTECT, null=True, blank=True, related_name="+", db_index=False)
    written_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"Reference answer for {self.task}"
