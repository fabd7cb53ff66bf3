import uuid

from django.db import models
from django.utils import timezone

from compliance.models import Project, User
from experts.models import LEVEL_CHOICES, Stack
from tasks.models.studies import Round


class TaskImport(models.Model):
    """One table of tasks on its way into a round. Its files wait in the inbox, since they are not yet redacted."""

    class Status(models.TextChoices):
        CHECKING = "checking"
        READY = "ready"
        REFUSED = "refused"
        IMPORTING = "importing"
        DONE = "done"

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    project = models.ForeignKey(Project, models.PROTECT, related_name="+")
    round = models.ForeignKey(Round, models.PROTECT, related_name="imports")
    started_by = models.ForeignKey(User, models.PROTECT, related_name="+")
    status = models.CharField(max_length=10, choices=Status, default=Status.CHECKING)
    has_archive = models.BooleanField(default=False)
    # For rows that leave them empty.
    stack = models.ForeignKey(Stack, models.PROTECT, null=True, blank=True, related_name="+")
    difficulty = models.PositiveSmallIntegerField(choices=LEVEL_CHOICES, null=True, blank=True)
    rows_read = models.PositiveIntegerField(default=0)
    report = models.JSONField(default=dict, blank=True)
    created_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"Import into {self.round}"

    @property
    def is_running(self) -> bool:
        return self.status in (self.Status.CHECKING, self.Status.IMPORTING)
