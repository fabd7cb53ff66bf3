import uuid

from django.db import models
from django.utils import timezone

from compliance.models import Project, User


class Upload(models.Model):
    """A file in the private inbox, until a job has read it. Afterwards only this record of it stays."""

    class Status(models.TextChoices):
        WAITING = "waiting"
        READ = "read"
        REFUSED = "refused"

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    project = models.ForeignKey(Project, models.PROTECT, related_name="+")
    uploaded_by = models.ForeignKey(User, models.PROTECT, related_name="+")
    sha256 = models.CharField(max_length=64)
    size = models.PositiveBigIntegerField()
    status = models.CharField(max_length=10, choices=Status, default=Status.WAITING)
    error = models.TextField(blank=True)
    created_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"Upload {self.sha256[:12]}"


class Trace(models.Model):
    """A redacted, normalised trace. Its steps are numbered from 1 to `step_count`, for good."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    project = models.ForeignKey(Project, models.PROTECT, related_name="traces")
    upload = models.ForeignKey(Upload, models.PROTECT, null=True, related_name="traces")
    position = models.PositiveIntegerField(default=1)  # within an upload that holds several traces
    format = models.CharField(max_length=40)
    model_names = models.JSONField(default=list)
    step_count = models.PositiveIntegerField()
    turn_count = models.PositiveIntegerField()
    characters = models.PositiveBigIntegerField()  # how much there is to read
    created_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"Trace {str(self.pk)[:8]}"
