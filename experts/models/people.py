from functools import cached_property

from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.db.models import F, Q
from django.db.models.functions import Lower
from django.utils import timezone

from compliance.models import Client, Sensitivity, User

LEVELS = range(1, 6)  # of tiers and of difficulty, which are compared with each other
LEVEL_CHOICES = [(level, str(level)) for level in LEVELS]


class Stack(models.Model):
    name = models.CharField(max_length=100)

    class Meta:
        ordering = ["name"]
        constraints = [
            models.UniqueConstraint(
                Lower("name"), name="one_stack_name", violation_error_message="There is already such a stack."
            )
        ]

    def __str__(self) -> str:
        return self.name


class Expert(models.Model):
    class Status(models.TextChoices):
        SCREENING = "screening"
        EXAM = "exam"
        NDA = "nda", "NDA"
        PROBATION = "probation"
        ACTIVE = "active"
        REJECTED = "rejected"
        SUSPENDED = "suspended"
        RETIRED = "retired"
        IMPORTED = "imported"  # stands for a rater of imported judgments, and never signs in

    APPLYING = (Status.SCREENING, Status.EXAM, Status.NDA)
    WORKING = (Status.PROBATION, Status.ACTIVE)
    GONE = (Status.REJECTED, Status.RETIRED)

    user = models.OneToOneField(User, models.PROTECT, related_name="expert")
    status = models.CharField(max_length=10, choices=Status, default=Status.SCREENING)
    clearance = models.PositiveSmallIntegerField(choices=Sensitivity, default=Sensitivity.INTERNAL)
    stacks = models.ManyToManyField(Stack, blank=True, related_name="+")
    years_of_experience = models.PositiveSmallIntegerField(default=0, validators=[MaxValueValidator(60)])
    employers = models.TextField(blank=True)
    background = models.TextField(blank=True)
    languages = models.CharField(max_length=200, blank=True)
    hours_a_week = models.PositiveSmallIntegerField(
        null=True, blank=True, validators=[MinValueValidator(1), MaxValueValidator(80)], help_text="Empty is full-time."
    )
    away_until = models.DateField(null=True, blank=True)
    capacity = models.PositiveSmallIntegerField(
        default=3, validators=[MinValueValidator(1)], help_text="How many assignments they may hold at once."
    )
    # Experts cannot see who the clients are, so they name organisations in words and a manager links the clients.
    declared_conflicts = models.TextField(blank=True)
    conflicts = models.ManyToManyField(Client, blank=True, related_name="+")
    conflicts_checked = models.BooleanField(default=True)
    profile_saved_at = models.DateTimeField(null=True, blank=True)  # by the expert; screening waits for it
    failed_exams = models.PositiveSmallIntegerField(default=0)  # since they were last sent to the exam
    created_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return str(self.user)

    @cached_property
    def has_been_admitted(self) -> bool:
        return self.status in self.WORKING or self.moves.filter(before__in=self.WORKING).exists()

    @property
    def is_away(self) -> bool:
        return self.away_until is not None and self.away_until > timezone.now().date()

    @property
    def availability(self) -> str:
        hours = f"{self.hours_a_week} h a week" if self.hours_a_week else "Full-time"
        return f"{hours}, away until {self.away_until:%d %b %Y}" if self.is_away else hours


class Move(models.Model):
    """One change of status. The reason lives here, where it can be erased, and not in the audit log."""

    expert = models.ForeignKey(Expert, models.PROTECT, related_name="moves")
    before = models.CharField(max_length=10, choices=Expert.Status, blank=True)  # empty for the first
    after = models.CharField(max_length=10, choices=Expert.Status)
    reason = models.TextField()  # the expert reads it
    made_by = models.ForeignKey(User, models.PROTECT, null=True, blank=True, related_name="+", db_index=False)
    made_at = models.DateTimeField(default=timezone.now)

    changeable_fields = ("reason",)

    def __str__(self) -> str:
        return f"Move to {self.get_after_display()}"


class ExamResult(models.Model):
    """What `qa` reported of one finished attempt."""

    expert = models.ForeignKey(Expert, models.PROTECT, related_name="exam_results")
    key = models.CharField(max_length=60, unique=True)
    right = models.PositiveSmallIntegerField()
    total = models.PositiveSmallIntegerField()
    passed = models.BooleanField()
    finished_at = models.DateTimeField(default=timezone.now)

    changeable_fields = ()

    class Meta:
        constraints = [
            models.CheckConstraint(condition=Q(total__gt=0, right__lte=F("total")), name="exam_result_is_a_share")
        ]

    def __str__(self) -> str:
        return f"{self.right} of {self.total} answers right ({self.percent}%)"

    @property
    def percent(self) -> int:
        return 100 * self.right // self.total


def _number(name: str, default: int, low: int, high: int, help_text: str = "") -> models.PositiveSmallIntegerField:
    limits = [MinValueValidator(low), MaxValueValidator(high)]
    return models.PositiveSmallIntegerField(name, default=default, validators=limits, help_text=help_text)


class Policy(models.Model):
    """One row for the installation. Until a manager saves it, the defaults hold."""

    takes_applications = models.BooleanField(
        "public application form", default=False, help_text="Anyone who can reach this site may then apply."
    )
    introduction = models.TextField(blank=True, max_length=5000, help_text="Shown above the public form.")
    exam_items = _number("items in an exam", 3, 1, 20)
    pass_mark = _number("pass mark (%)", 70, 1, 100, "The share of scores that must match the reference answers.")
    retake_days = _number("days before a retake", 7, 0, 365)
    max_attempts = _number("attempts allowed", 3, 1, 10, "After the last, a manager decides.")
    probation_work = _number("accepted judgments to end probation", 5, 1, 1000, "A manager then confirms.")
    tier_days = _number("days a tier lasts", 365, 0, 3650, "With 0, tiers do not expire.")
    min_sample = _number(
        "minimum sample", 20, 1, 1000, "Quality counts for or against an expert only from this many checked judgments."
    )

    class Meta:
        verbose_name = verbose_name_plural = "admission policy"
        constraints = [models.CheckConstraint(condition=Q(pk=1), name="one_admission_policy")]

    def __str__(self) -> str:
        return "Admission policy"

    @classmethod
    def current(cls) -> "Policy":
        return cls.objects.first() or cls(pk=1)
