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
    """A redacted, normalised trace. Its steps keep their numbers for good; an imported blind view has gaps in them."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    project = models.ForeignKey(Project, models.PROTECT, related_name="traces")
    upload = models.ForeignKey(Upload, models.PROTECT, null=True, related_name="traces")
    position = models.PositiveIntegerField(default=1)  # within an upload that holds several traces
    format = models.CharField(max_length=40)
    model_names = models.JSONField(default=list)
    step_count = models.PositiveIntegerField()
    turn_count = models.PositiveIntegerField()
    characters = models.PositiveBigIntegerField()  # how much there is to read
    digest = models.CharField(max_length=64, db_index=True)  # of its steps as first stored, to notice a repeat
    header = models.JSONField(default=dict)  # every field of the normalised trace but its steps
    seconds = models.FloatField(null=True)  # from its first timed step to its last
    # For each kind and hint: the first steps that held it, and how many did.
    removals = models.JSONField(default=list)
    emptied_at = models.DateTimeField(null=True, blank=True)  # by retention: its steps stay, without their text
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        indexes = [models.Index(fields=["created_at", "id"], name="traces_by_time")]

    def __str__(self) -> str:
        return f"Trace {str(self.pk)[:8]}"


class Step(models.Model):
    """What an outline needs of a step. Its body is in a `StepBundle`."""

    trace = models.ForeignKey(Trace, models.CASCADE, related_name="steps", db_index=False)
    number = models.PositiveIntegerField()
    turn = models.PositiveIntegerField()
    kind = models.CharField(max_length=12)
    origin = models.CharField(max_length=12, blank=True)
    tool_kind = models.CharField(max_length=12, blank=True)
    is_failure = models.BooleanField(default=False)
    is_shown_blind = models.BooleanField()
    label = models.TextField(blank=True)
    # Masked before it is cut short, since half a name would escape the mask.
    blind_label = models.TextField(blank=True)
    paths = models.JSONField(null=True)  # the files that it read or edited

    class Meta:
        constraints = [models.UniqueConstraint(fields=["trace", "number"], name="one_step_number")]

    def __str__(self) -> str:
        return f"Step {self.number}"


class StepBundle(models.Model):
    """The bodies of neighbouring steps, as compressed JSON. A short trace takes one row."""

    trace = models.ForeignKey(Trace, models.CASCADE, related_name="bundles", db_index=False)
    first = models.PositiveIntegerField()
    last = models.PositiveIntegerField()
    data = models.BinaryField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["trace", "last", "first"], name="one_step_bundle")]

    def __str__(self) -> str:
        return f"Steps {self.first} to {self.last}"
