from django.db import models
from django.db.models import F, Q
from django.utils import timezone
from django.utils.text import slugify

from analytics.models import Result
from compliance.models import Client, Project, User
from experts.models import Expert
from qa.models import GateResult
from tasks.models import Arm, Round, Study, Task


class ReleasePolicy(models.Model):
    """A project without a row has these defaults."""

    project = models.OneToOneField(Project, models.PROTECT, related_name="release_policy")
    needs_second_signer = models.BooleanField(
        "a second manager signs each release", default=False, help_text="Releases that already wait are not affected."
    )

    class Meta:
        verbose_name_plural = "release policies"

    def __str__(self) -> str:
        return f"Release policy of {self.project}"


class Release(models.Model):
    """A signed-off round on its way to the client. What the client gets is its `Archive`."""

    class Status(models.TextChoices):
        WAITING = "waiting", "Waiting for a second signature"
        BUILDING = "building"
        PUBLISHED = "published"
        WITHDRAWN = "withdrawn"
        EXPIRED = "expired"  # retention removed its file; the client's copies are still good
        FAILED = "failed"
        CANCELLED = "cancelled"

    PENDING = (Status.WAITING, Status.BUILDING)
    DELIVERED = (Status.PUBLISHED, Status.WITHDRAWN, Status.EXPIRED)

    project = models.ForeignKey(Project, models.PROTECT, related_name="releases")
    round = models.ForeignKey(Round, models.PROTECT, related_name="releases")
    version = models.PositiveSmallIntegerField()
    gate_result = models.ForeignKey(GateResult, models.PROTECT, related_name="+")
    supersedes = models.ForeignKey("self", models.PROTECT, null=True, related_name="corrections")
    note = models.TextField(blank=True)  # the client reads it; a correction must say why it was made
    requested_by = models.ForeignKey(User, models.PROTECT, related_name="+", verbose_name="signed by")
    requested_at = models.DateTimeField("signed", default=timezone.now)
    needs_second_signer = models.BooleanField()

    status = models.CharField(max_length=10, choices=Status)
    countersigned_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    countersigned_at = models.DateTimeField(null=True)
    # Each start of the build takes the next number, which shuts out a worker that was given up for dead.
    build_attempt = models.PositiveSmallIntegerField(default=0)
    task_count = models.PositiveIntegerField("tasks")
    tasks_built = models.PositiveIntegerField(default=0)
    ended_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    ended_at = models.DateTimeField(null=True)
    end_reason = models.TextField(blank=True)  # why it was withdrawn, failed or was cancelled

    changeable_fields = (
        *("status", "countersigned_by", "countersigned_at", "build_attempt", "tasks_built"),
        *("ended_by", "ended_at", "end_reason"),
    )

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["round", "version"],
                condition=~Q(status__in=["failed", "cancelled"]),
                name="one_release_version",
            ),
            models.CheckConstraint(
                condition=Q(countersigned_by=None) | ~Q(countersigned_by=F("requested_by")), name="two_signers_differ"
            ),
            models.CheckConstraint(
                condition=Q(needs_second_signer=False)
                | Q(countersigned_by__isnull=False)
                | Q(status__in=["waiting", "cancelled"]),
                name="second_signer_has_signed",
            ),
            models.CheckConstraint(condition=~Q(status="withdrawn", end_reason=""), name="withdrawal_has_reason"),
        ]

    def __str__(self) -> str:
        return f"{self.round}, version {self.version}"

    @property
    def name(self) -> str:
        study = slugify(self.round.study.name)[:80] or f"study-{self.round.study_id}"
        return f"{study}-round-{self.round.number}-v{self.version}"

    @property
    def is_pending(self) -> bool:
        return self.status in self.PENDING

    @property
    def public_note(self) -> str:
        """The build takes experts' names out of it."""
        return self.archive.manifest["release"]["note"] if self.status in self.DELIVERED else self.note

    @property
    def is_published(self) -> bool:
        return self.status == self.Status.PUBLISHED


class SigningKey(models.Model):
    """The newest signs. Older ones stay, so that the portal can show the key of any release."""

    number = models.PositiveSmallIntegerField(unique=True)
    encrypted_private_key = models.TextField()
    public_pem = models.TextField()
    fingerprint = models.CharField(max_length=64)
    created_at = models.DateTimeField(default=timezone.now)

    changeable_fields = ("encrypted_private_key",)

    def __str__(self) -> str:
        return self.fingerprint


class Archive(models.Model):
    """The finished ZIP. The row is written last, so a build that stopped half-way has nothing to download."""

    release = models.OneToOneField(Release, models.PROTECT, primary_key=True, related_name="archive")
    name = models.CharField(max_length=200)  # what the client's copy is called, without .zip
    file = models.FileField(max_length=200)
    size = models.PositiveBigIntegerField()
    sha256 = models.CharField(max_length=64)
    key = models.ForeignKey(SigningKey, models.PROTECT, related_name="+")
    manifest = models.JSONField()
    result = models.ForeignKey(Result, models.PROTECT, related_name="+")  # what its report shows
    published_at = models.DateTimeField(default=timezone.now)

    changeable_fields = ()

    def __str__(self) -> str:
        return f"{self.name}.zip"


class ReleasedTask(models.Model):
    """The index of an archive. The portal reads a task from the ZIP itself, so a client browses what they will get."""

    release = models.ForeignKey(Release, models.PROTECT, related_name="tasks", db_index=False)
    task = models.ForeignKey(Task, models.PROTECT, related_name="+")
    title = models.TextField()
    stack = models.CharField(max_length=100)
    category = models.CharField(max_length=20)
    difficulty = models.PositiveSmallIntegerField()
    settled_by = models.CharField(max_length=12)
    outcome = models.TextField()  # the verdict in a few words
    change = models.CharField(max_length=10, blank=True)  # added or changed, in a correction
    parts = models.JSONField()  # {table: [offset, length, digest]}
    traces_digest = models.CharField(max_length=16)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["release", "task"], name="task_released_once")]

    def __str__(self) -> str:
        return self.title


class Pseudonym(models.Model):
    """Drawn at random, so that two clients cannot link their experts, and no key can undo it."""

    client = models.ForeignKey(Client, models.PROTECT, related_name="+", db_index=False)
    expert = models.ForeignKey(Expert, models.PROTECT, related_name="+")
    label = models.CharField(max_length=20, unique=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["client", "expert"], name="one_pseudonym")]

    def __str__(self) -> str:
        return self.label


class Bundle(models.Model):
    """A quarter's releases in one ZIP, under one trend report. It is only a copy, and is deleted after a while."""

    project = models.ForeignKey(Project, models.PROTECT, related_name="+")
    quarter = models.CharField(max_length=7)  # such as 2026-Q4
    contents = models.CharField(max_length=64)  # a digest of the releases that it holds
    file = models.FileField(max_length=200, blank=True)  # empty until it is built
    size = models.PositiveBigIntegerField(default=0)
    sha256 = models.CharField(max_length=64, blank=True)
    error = models.TextField(blank=True)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "quarter", "contents"], name="one_bundle")]

    def __str__(self) -> str:
        return f"{self.project}, {self.quarter}"


class RoundRequest(models.Model):
    """A client asks for a study to be run on a new version of one of its arms."""

    class Status(models.TextChoices):
        OPEN = "open", "Waiting for an answer"
        ACCEPTED = "accepted"
        DECLINED = "declined"

    project = models.ForeignKey(Project, models.PROTECT, related_name="+")
    study = models.ForeignKey(Study, models.PROTECT, related_name="+")
    replaces = models.ForeignKey(Arm, models.PROTECT, related_name="+", verbose_name="in place of")
    name = models.CharField("new version", max_length=200)
    details = models.TextField(blank=True)
    wanted_by = models.DateField(null=True, blank=True)
    asked_by = models.ForeignKey(User, models.PROTECT, related_name="+")
    asked_at = models.DateTimeField("asked", default=timezone.now)
    status = models.CharField(max_length=10, choices=Status, default=Status.OPEN)
    answer = models.TextField(blank=True)
    round = models.ForeignKey(Round, models.PROTECT, null=True, blank=True, related_name="+")
    answered_by = models.ForeignKey(User, models.PROTECT, null=True, blank=True, related_name="+")
    answered_at = models.DateTimeField("answered", null=True, blank=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["study", "name"],
                condition=Q(status="open"),
                name="one_open_round_request",
                violation_error_message="A round on this version has already been asked for.",
            )
        ]

    def __str__(self) -> str:
        return f"{self.study} on {self.name}"
