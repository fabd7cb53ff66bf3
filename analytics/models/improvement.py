import uuid

from django.db import models
from django.db.models import Q
from django.utils import timezone

from compliance.models import Project, User
from tasks.models import Arm


class Allocation(models.Model):
    """Which arms a project draws, and how often. The newest is in force, and one with no arms stops the draws."""

    project = models.ForeignKey(Project, models.PROTECT, related_name="allocations")
    weights = models.JSONField()  # {arm id: whole number}
    created_by = models.ForeignKey(User, models.PROTECT, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)

    changeable_fields = ()

    def __str__(self) -> str:
        return f"Allocation {self.pk}"

    @property
    def probabilities(self) -> dict[int, float]:
        total = sum(self.weights.values())
        return dict(sorted((int(arm), weight / total) for arm, weight in self.weights.items()))


class Draw(models.Model):
    """The arm that chance gave to one conversation of a client's user."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    project = models.ForeignKey(Project, models.PROTECT, related_name="draws")
    allocation = models.ForeignKey(Allocation, models.PROTECT, related_name="draws")
    arm = models.ForeignKey(Arm, models.PROTECT, related_name="+")
    user = models.CharField(max_length=16)  # from `analytics.logs.pseudonyms`
    probability = models.FloatField()  # of this arm; the allocation holds every arm's
    drawn_at = models.DateTimeField(default=timezone.now)

    changeable_fields = ("user",)  # by an erasure

    class Meta:
        constraints = [
            models.CheckConstraint(condition=Q(probability__gt=0, probability__lt=1), name="draw_is_by_chance")
        ]

    def __str__(self) -> str:
        return f"Draw {self.pk}"


class StoredBoard(models.Model):
    """The last answer to one question about a project's logs. Only a cache: it can be deleted at any time."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="stored_boards", db_index=False)
    question = models.CharField(max_length=600)  # as a query string
    fingerprint = models.CharField(max_length=200, blank=True)  # of the logs that `data` came from
    data = models.JSONField(null=True)
    updated_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "question"], name="one_board_for_question")]

    def __str__(self) -> str:
        return f"Stored board {self.pk}"


class ImprovementBoard(Project):
    """Gives each project's board a line in the admin."""

    class Meta:
        proxy = True
        default_permissions = ()
