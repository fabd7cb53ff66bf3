from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.db.models import Q
from django.db.models.functions import Lower
from django.utils import timezone

from compliance.models import Project
from experts.models import LEVEL_CHOICES, Expert, Stack

PERCENT = [MaxValueValidator(100)]
HOURS = [MinValueValidator(1), MaxValueValidator(24 * 366)]


class Category(models.TextChoices):
    BUG_FIX = "bug_fix", "Bug fix"
    FEATURE = "feature"
    REFACTOR = "refactor"
    TESTS = "tests"
    PERFORMANCE = "performance"
    OPERATIONS = "operations", "Build and operations"
    DOCUMENTATION = "documentation"
    QUESTION = "question", "Question or review"
    OTHER = "other"


class Arm(models.Model):
    project = models.ForeignKey(Project, models.PROTECT, related_name="arms")
    name = models.CharField(max_length=200, help_text="For managers and the client. Experts see only the codename.")
    codename = models.CharField(max_length=60, blank=True, help_text="Leave it empty to have one drawn.")
    model = models.CharField(
        max_length=200, blank=True, help_text="As traces spell it, so that uploads can be checked."
    )
    version = models.CharField(max_length=100, blank=True)
    harness = models.CharField(max_length=200, blank=True, help_text="The IDE or CLI that drives the model.")
    settings = models.TextField(blank=True, help_text="Whatever else defines this arm, such as reasoning effort.")
    replaces = models.OneToOneField(
        "self",
        models.PROTECT,
        null=True,
        blank=True,
        related_name="replaced_by",
        help_text="The previous version. A study's next round takes the newest.",
    )
    allows_training = models.BooleanField(default=False, help_text="Its terms allow training on what it writes.")
    instructions = models.TextField("set-up instructions", blank=True, help_text="Do not name the model here.")
    endpoint = models.CharField(max_length=500, blank=True)
    model_alias = models.CharField(max_length=200, blank=True, help_text="The model name that an owner types.")
    encrypted_key = models.TextField(blank=True)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                "project", Lower("name"), name="one_arm_name", violation_error_message="That arm name is taken."
            ),
            models.UniqueConstraint(
                "project", Lower("codename"), name="one_codename", violation_error_message="That codename is taken."
            ),
        ]

    def __str__(self) -> str:
        return self.name


class Study(models.Model):
    class Mode(models.TextChoices):
        SINGLE = "single", "Single (one arm)"
        GSB = "gsb", "Good, Same, Bad (two arms)"
        RANKING = "ranking", "Ranking (three arms)"

    ARM_COUNT = {Mode.SINGLE.value: 1, Mode.GSB.value: 2, Mode.RANKING.value: 3}

    project = models.ForeignKey(Project, models.PROTECT, related_name="studies")
    name = models.CharField(max_length=200, help_text="Experts see it, so do not name an arm.")
    question = models.TextField(blank=True, help_text="What the client wants to learn. Experts do not see it.")
    mode = models.CharField(max_length=10, choices=Mode)
    is_shadow_test = models.BooleanField(
        "shadow test",
        default=False,
        help_text="A team compares agents on a few of its own tasks. It needs no tiers or grading, and is not ranked.",
    )
    reviewers = models.PositiveSmallIntegerField(
        default=2, validators=[MinValueValidator(1), MaxValueValidator(9)], help_text="On each task that is reviewed."
    )
    review_percent = models.PositiveSmallIntegerField(
        "tasks reviewed (%)", default=100, validators=PERCENT, help_text="Drawn at random after the owner has judged."
    )
    anchor_percent = models.PositiveSmallIntegerField(
        "tasks anchored (%)", default=50, validators=PERCENT, help_text="In single mode, when a round has an anchor."
    )
    max_share_percent = models.PositiveSmallIntegerField(
        "one expert's share (%)",
        default=50,
        validators=[MinValueValidator(1), *PERCENT],
        help_text="The most of a round's planned seats that one expert may take.",
    )
    owner_lease_hours = models.PositiveSmallIntegerField(default=24, validators=HOURS)
    review_lease_hours = models.PositiveSmallIntegerField(default=2, validators=HOURS)
    start_before_grading = models.BooleanField(
        default=True, help_text="An active expert starts on their own task at once, and it is graded afterwards."
    )
    cadence_days = models.PositiveSmallIntegerField(
        null=True,
        blank=True,
        validators=[MinValueValidator(1), MaxValueValidator(3660)],
        help_text="Open the next round this many days after the last one opened. Empty: by hand.",
    )
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        verbose_name_plural = "studies"
        constraints = [
            models.UniqueConstraint(
                "project", Lower("name"), name="one_study_name", violation_error_message="That study name is taken."
            ),
            models.CheckConstraint(
                condition=~Q(is_shadow_test=True, mode="single"),
                name="shadow_test_compares_arms",
                violation_error_message="A shadow test compares two or three arms.",
            ),
        ]

    def __str__(self) -> str:
        return self.name


class PoolMember(models.Model):
    study = models.ForeignKey(Study, models.PROTECT, related_name="pool")
    expert = models.ForeignKey(Expert, models.PROTECT, related_name="pools")
    quota = models.PositiveIntegerField(
        null=True, blank=True, help_text="The most seats in one round. Empty: no quota."
    )

    class Meta:
        constraints = [models.UniqueConstraint(fields=["expert", "study"], name="one_pool_place")]

    def __str__(self) -> str:
        return f"{self.expert} in {self.study}"


class Round(models.Model):
    class Status(models.TextChoices):
        DRAFT = "draft"
        OPEN = "open"
        CLOSED = "closed"
        RELEASED = "released"

    class Source(models.TextChoices):
        LABEL_STUDIO = "label_studio", "Label Studio"
        TABLE = "table", "a ratings table"

    project = models.ForeignKey(Project, models.PROTECT, related_name="rounds")
    study = models.ForeignKey(Study, models.PROTECT, related_name="rounds")
    number = models.PositiveIntegerField()
    status = models.CharField(max_length=10, choices=Status, default=Status.DRAFT)
    deadline = models.DateTimeField()
    target_tasks = models.PositiveIntegerField(
        "tasks wanted", default=30, validators=[MinValueValidator(1), MaxValueValidator(10_000_000)]
    )
    # The study's cap on one expert's share, in seats. It is stored so that a claim need not count the round.
    seat_cap = models.PositiveIntegerField(default=1)
    opened_at = models.DateTimeField(null=True, blank=True)
    closed_at = models.DateTimeField(null=True, blank=True)
    released_at = models.DateTimeField(null=True, blank=True)  # the latest time; reopening keeps it
    reopen_reason = models.TextField(blank=True)
    imported_from = models.CharField(max_length=12, choices=Source, blank=True)  # empty if it was judged here

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "number"], name="one_round_number")]

    def __str__(self) -> str:
        return f"{self.study}, round {self.number}"


class RoundArm(models.Model):
    round = models.ForeignKey(Round, models.PROTECT, related_name="pinned_arms")
    arm = models.ForeignKey(Arm, models.PROTECT, related_name="pins")
    is_anchor = models.BooleanField(default=False)

    class Meta:
        ordering = ["is_anchor", "pk"]
        constraints = [
            models.UniqueConstraint(fields=["round", "arm"], name="arm_pinned_once"),
            models.UniqueConstraint(fields=["round"], condition=Q(is_anchor=True), name="one_anchor"),
        ]

    def __str__(self) -> str:
        return f"{self.arm}{' (anchor)' if self.is_anchor else ''}"


class RoundTarget(models.Model):
    """How many tasks of some kind a round wants. An empty field matches any task."""

    round = models.ForeignKey(Round, models.PROTECT, related_name="targets")
    stack = models.ForeignKey(Stack, models.PROTECT, null=True, blank=True, related_name="+")
    category = models.CharField(max_length=20, choices=Category, blank=True)
    difficulty = models.PositiveSmallIntegerField(choices=LEVEL_CHOICES, null=True, blank=True)
    count = models.PositiveIntegerField()

    def __str__(self) -> str:
        parts = [self.stack, self.get_category_display(), self.difficulty and f"difficulty {self.difficulty}"]
        return ", ".join(str(part) for part in parts if part) or "Any task"
