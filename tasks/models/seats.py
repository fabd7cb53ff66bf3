import uuid

from django.db import models
from django.db.models import Q
from django.utils import timezone

from compliance.models import User
from experts.models import Expert, Stack
from tasks.models.studies import Round
from tasks.models.work import Task


class SeatRole(models.TextChoices):
    OWNER = "owner"
    REVIEWER = "reviewer"
    ADJUDICATOR = "adjudicator"


class Lane(models.Model):
    """A queue of seats that all ask the same of an expert, so that a claim need only read its head."""

    round = models.ForeignKey(Round, models.PROTECT, related_name="lanes", db_index=False)
    role = models.CharField(max_length=12, choices=SeatRole)
    stack = models.ForeignKey(Stack, models.PROTECT, related_name="+", db_index=False)
    difficulty = models.PositiveSmallIntegerField()
    tier = models.PositiveSmallIntegerField()  # the lowest that qualifies; above the difficulty for adjudication
    priority = models.SmallIntegerField()

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["round", "role", "stack", "difficulty", "tier", "priority"], name="one_lane"
            )
        ]

    def __str__(self) -> str:
        return f"{self.get_role_display()}, {self.stack}, tier {self.tier}"


class Seat(models.Model):
    class Reason(models.TextChoices):
        PLANNED = "planned"
        SAMPLED = "sampled"
        DOUBT = "doubt"
        GATE = "gate", "Added by the gate"  # on a settled task, which does not wait for it

    class State(models.TextChoices):
        OPEN = "open"
        TAKEN = "taken"
        DONE = "done"
        CANCELLED = "cancelled"

    task = models.ForeignKey(Task, models.PROTECT, related_name="seats")
    role = models.CharField(max_length=12, choices=SeatRole)
    reason = models.CharField(max_length=10, choices=Reason, default=Reason.PLANNED)
    probability = models.FloatField(null=True, blank=True)
    state = models.CharField(max_length=10, choices=State, default=State.OPEN)
    # Null for a seat made for one person (an author, gold or an exam), which passes to nobody.
    lane = models.ForeignKey(Lane, models.PROTECT, null=True, related_name="seats", db_index=False)
    position = models.BigIntegerField(default=0)

    class Meta:
        indexes = [
            models.Index(fields=["lane", "position"], condition=Q(state="open"), name="open_seats"),
            models.Index(fields=["task"], condition=Q(reason="gate"), name="seats_added_by_gate"),
        ]
        constraints = [
            models.UniqueConstraint(
                fields=["task"], condition=Q(role="owner") & ~Q(state="cancelled"), name="one_owner_seat"
            ),
            models.CheckConstraint(
                condition=~Q(reason="sampled") | Q(probability__gt=0, probability__isnull=False),
                name="sampled_seat_has_probability",
            ),
        ]

    def __str__(self) -> str:
        return f"{self.get_role_display()} seat"


class SkipReason(models.TextChoices):
    UNFAMILIAR = "unfamiliar", "I do not know this area well enough"
    CONFLICT = "conflict", "I know this task, or have an interest in it"
    BROKEN = "broken", "The task, a trace or the set-up is broken"
    NO_TIME = "no_time", "I have run out of time"


class Assignment(models.Model):
    class Status(models.TextChoices):
        HELD = "held"
        COUNTED = "counted"
        LATE = "late", "Late, not counted"
        SKIPPED = "skipped"
        EXPIRED = "expired"
        RETURNED = "returned"  # taken back: by a manager, or because the expert, task or round stopped
        EXCLUDED = "excluded"

    class Route(models.TextChoices):
        CLAIMED = "claimed", "Next in the queue"
        AUTHOR = "author", "Author of the task"
        BY_HAND = "by_hand", "Assigned by a manager"
        CHECK = "check", "Gold, exam or practice"
        IMPORTED = "imported", "Judged elsewhere, and imported"

    FILLING = (Status.HELD, Status.COUNTED)
    UNSUBMITTED = (Status.HELD, Status.EXPIRED, Status.RETURNED)

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    seat = models.ForeignKey(Seat, models.PROTECT, related_name="assignments")
    task = models.ForeignKey(Task, models.PROTECT, related_name="assignments", db_index=False)
    expert = models.ForeignKey(Expert, models.PROTECT, related_name="assignments", db_index=False)
    role = models.CharField(max_length=12, choices=SeatRole)
    status = models.CharField(max_length=10, choices=Status, default=Status.HELD)
    # Why this expert got this seat.
    route = models.CharField(max_length=10, choices=Route)
    tier = models.PositiveSmallIntegerField(null=True, blank=True)
    assigned_by = models.ForeignKey(User, models.PROTECT, null=True, blank=True, related_name="+", db_index=False)
    # Where a claim found the seat. The expert's next claim in that lane starts after it.
    lane = models.ForeignKey(Lane, models.PROTECT, null=True, blank=True, related_name="+", db_index=False)
    position = models.BigIntegerField(null=True, blank=True)
    side_order = models.JSONField(default=list)  # run positions, in the order that this expert sees them
    claimed_at = models.DateTimeField(default=timezone.now)
    lease_expires_at = models.DateTimeField()
    ended_at = models.DateTimeField(null=True, blank=True)
    skip_reason = models.CharField(max_length=12, choices=SkipReason, blank=True)
    note = models.TextField(blank=True)

    class Meta:
        indexes = [
            models.Index(fields=["task", "expert"], name="assignments_by_task"),
            models.Index(fields=["expert", "lane", "position"], name="assignments_by_lane"),
            models.Index(fields=["expert"], condition=Q(status="held"), name="held_by_expert"),
            models.Index(fields=["lease_expires_at"], condition=Q(status="held"), name="held_by_lease"),
            models.Index(fields=["task"], condition=Q(skip_reason="broken"), name="skipped_as_broken"),
            models.Index(fields=["claimed_at"], name="assignments_by_time"),
        ]
        constraints = [
            models.UniqueConstraint(
                fields=["seat"], condition=Q(status__in=["held", "counted"]), name="one_assignment_in_seat"
            ),
            models.UniqueConstraint(
                fields=["task", "expert"], condition=Q(status__in=["held", "counted"]), name="one_seat_for_expert"
            ),
        ]

    def __str__(self) -> str:
        return f"{self.expert} as {self.role}"


class Workload(models.Model):
    """How many of a round's seats an expert holds or has finished."""

    round = models.ForeignKey(Round, models.PROTECT, related_name="workloads")
    expert = models.ForeignKey(Expert, models.PROTECT, related_name="+", db_index=False)
    seats = models.PositiveIntegerField(default=0)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["expert", "round"], name="one_workload")]

    def __str__(self) -> str:
        return f"{self.seats} seats"
