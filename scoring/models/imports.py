import uuid

from django.db import models
from django.db.models import Q
from django.utils import timezone

from compliance.models import Project, User
from experts.models import LEVEL_CHOICES, Stack
from tasks.models import Round


class RatingImport(models.Model):
    """One file of judgments on its way to becoming a round. The file waits in the inbox, since it is not redacted."""

    class Status(models.TextChoices):
        CHECKING = "checking"
        CHECKED = "checked"
        IMPORTING = "importing"
        DONE = "done"

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    project = models.ForeignKey(Project, models.PROTECT, related_name="+")
    started_by = models.ForeignKey(User, models.PROTECT, related_name="+")
    study_name = models.CharField(max_length=200)
    arm_name = models.CharField(max_length=200)  # where the file names none
    stack = models.ForeignKey(Stack, models.PROTECT, related_name="+")
    difficulty = models.PositiveSmallIntegerField(choices=LEVEL_CHOICES)
    # By the file's name for a question: {"dimension": ..., "scale": ...}. An empty dimension leaves it out.
    choices = models.JSONField(default=dict, blank=True)
    sha256 = models.CharField(max_length=64, blank=True)
    status = models.CharField(max_length=10, choices=Status, default=Status.CHECKING)
    report = models.JSONField(default=dict, blank=True)
    round = models.OneToOneField(Round, models.PROTECT, null=True, blank=True, related_name="rating_import")
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["project", "sha256"], condition=Q(status="done"), name="file_imported_once")
        ]

    def __str__(self) -> str:
        return f"Import into {self.study_name}"

    @property
    def is_running(self) -> bool:
        return self.status in (self.Status.CHECKING, self.Status.IMPORTING)

    @property
    def shown_choices(self) -> dict[str, dict[str, str]]:
        """`choices` as the preview showed them, with the defaults filled in."""
        questions = self.report.get("questions", [])
        return {row["name"]: {part: row[part] for part in ("dimension", "scale")} for row in questions}
