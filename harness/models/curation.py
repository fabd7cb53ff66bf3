import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.db.models import Q
from django.db.models.fields.files import FieldFile
from django.utils import timezone

from compliance.models import Project, User
from core.errors import RuleError
from harness.curation.stages import Cause, Stage
from harness.curation.task import Commands, Snapshot, TaskSpec
from harness.sandbox import trees
from tasks.models import Arm, Task


@contextmanager
def on_disk(stored: FieldFile) -> Iterator[Path]:
    """A private copy, since storage may be remote and no sandbox sees the data folder."""
    if not stored:
        raise RuleError("Its code was removed, by a purge or by the project's retention rule.")
    with trees.scratch() as folder:
        path = folder / f"stored{''.join(Path(stored.name or '').suffixes)}"
        with stored.storage.open(stored.name or "") as source, path.open("wb") as target:
            shutil.copyfileobj(source, target)
        yield path


class WithCommands(models.Model):
    COMMAND_FIELDS = ("test_command", "setup_command", "install_command", "seconds")

    test_command = models.CharField(
        max_length=1000,
        default="pytest",
        help_text="pytest and node --test need nothing more. Tell any other runner to write JUnit XML to {junit}.",
    )
    setup_command = models.CharField(
        "set-up command", max_length=1000, blank=True, help_text="Runs before each run of the tests, with no network."
    )
    install_command = models.CharField(
        max_length=1000,
        blank=True,
        help_text="Fetches dependencies into the tree, as npm ci does. It can reach whatever the worker can.",
    )
    seconds = models.PositiveIntegerField(
        "time limit",
        default=600,
        validators=[MinValueValidator(1), MaxValueValidator(86_400)],
        help_text="In seconds, for one run of the tests.",
    )

    class Meta:
        abstract = True

    @property
    def commands(self) -> Commands:
        return Commands(self.test_command, self.setup_command, self.install_command, self.seconds)

    def command_values(self) -> dict[str, str | int]:
        return {name: getattr(self, name) for name in self.COMMAND_FIELDS}


class Repository(WithCommands):
    project = models.ForeignKey(Project, models.PROTECT, related_name="repositories")
    name = models.CharField(max_length=200)
    bundle = models.FileField(
        max_length=200, blank=True, help_text="From git bundle create code.bundle HEAD. Upload a new one as code moves."
    )
    path = models.CharField(
        max_length=1000,
        blank=True,
        help_text="In place of a bundle: a clone on the worker, in a folder that JURYBOX_REPOSITORY_FOLDERS allows.",
    )
    branch = models.CharField(max_length=200, blank=True, help_text="Where the current code is, if not at HEAD.")
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        verbose_name_plural = "repositories"
        constraints = [
            models.UniqueConstraint(
                fields=["project", "name"],
                name="one_repository_name",
                violation_error_message="The project has a repository of this name.",
            ),
            models.CheckConstraint(condition=Q(bundle="") | Q(path=""), name="repository_has_one_source"),
        ]

    def __str__(self) -> str:
        return self.name


class Candidate(WithCommands):
    """A prompt and its merged change, on their way to being a curated task. The commands are those last used."""

    class Status(models.TextChoices):
        WAITING = "waiting"
        RUNNING = "running"
        ACCEPTED = "accepted"
        REJECTED = "rejected"
        FAILED = "failed", "Could not be checked"
        RETIRED = "retired"

    class Base(models.TextChoices):
        CURRENT = "current", "The current code"
        PARENT = "parent", "The commit's parent"
        SNAPSHOT = "snapshot", "The task's snapshot"

    UNDER_WAY = (Status.WAITING, Status.RUNNING)

    project = models.ForeignKey(Project, models.PROTECT, related_name="candidates")
    repository = models.ForeignKey(Repository, models.PROTECT, null=True, blank=True, related_name="candidates")
    task = models.OneToOneField(Task, models.PROTECT, null=True, blank=True, related_name="candidate")
    title = models.CharField(max_length=200)
    prompt = models.TextField()
    prompt_digest = models.CharField(max_length=64, db_index=True)
    commit = models.CharField(max_length=200, blank=True)
    base = models.CharField(max_length=10, choices=Base, default=Base.CURRENT)
    reference_arm = models.ForeignKey(Arm, models.PROTECT, null=True, blank=True, related_name="+")

    status = models.CharField(max_length=10, choices=Status, default=Status.WAITING)
    # The stage that it is at, or that ended it.
    stage = models.CharField(max_length=12, choices=[(stage.value, stage.label) for stage in Stage], blank=True)
    cause = models.CharField(max_length=20, choices=[(cause.value, cause.label) for cause in Cause], blank=True)
    reason = models.TextField(blank=True)
    decided_by = models.JSONField(default=dict, blank=True)  # by stage
    relevant_by = models.JSONField(default=dict, blank=True)  # by test
    excluded = models.JSONField(default=dict, blank=True)  # by test
    output = models.TextField(blank=True)
    revision = models.CharField(max_length=64, blank=True)  # the code that it was last checked on
    checked_at = models.DateTimeField(null=True, blank=True)
    created_by = models.ForeignKey(User, models.PROTECT, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)

    HEAVY_FIELDS = ("prompt", "relevant_by", "excluded", "output")

    class Meta:
        verbose_name = "curation candidate"
        constraints = [
            models.CheckConstraint(
                condition=Q(base="snapshot", task__isnull=False, repository=None)
                | (~Q(base="snapshot") & ~Q(commit="") & Q(repository__isnull=False)),
                name="candidate_has_code",
            ),
            models.CheckConstraint(
                condition=~Q(status="rejected") | (~Q(stage="") & ~Q(cause="") & ~Q(reason="")),
                name="rejection_says_where_and_why",
            ),
        ]

    def __str__(self) -> str:
        return self.title


class CuratedTask(WithCommands):
    """An accepted candidate, on one revision of its code. Newer code makes a new row, so benchmarks stay as they were.

    Rows with the same candidate are the same task. Those with `is_current` are the ones to put in a new benchmark.
    """

    project = models.ForeignKey(Project, models.PROTECT, related_name="curated_tasks")
    candidate = models.ForeignKey(Candidate, models.PROTECT, related_name="versions")
    is_current = models.BooleanField(default=True)
    prompt = models.TextField()
    revision = models.CharField(max_length=64)
    snapshot = models.FileField(max_length=200)  # of the solved tree; tasks on one revision share it
    reference_patch = models.BinaryField()
    test_patch = models.BinaryField(blank=True)
    changed_files = models.JSONField()
    test_files = models.JSONField()
    fail_to_pass = models.JSONField()
    pass_to_pass = models.JSONField()
    reference_arm = models.ForeignKey(Arm, models.PROTECT, null=True, blank=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)

    HEAVY_FIELDS = ("prompt", "reference_patch", "test_patch", "test_files", "fail_to_pass", "pass_to_pass")

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["candidate"], condition=Q(is_current=True), name="one_current_version"),
            models.CheckConstraint(condition=~Q(fail_to_pass=[]), name="a_test_decides_the_task"),
        ]

    def __str__(self) -> str:
        return self.candidate.title

    @contextmanager
    def opened(self) -> Iterator[TaskSpec]:
        """For `harness.curation.grading`."""
        with on_disk(self.snapshot) as path:
            yield TaskSpec(
                self.prompt,
                self.revision,
                Snapshot(path),
                bytes(self.reference_patch),
                bytes(self.test_patch),
                self.commands,
                self.changed_files,
                self.test_files,
                self.fail_to_pass,
                self.pass_to_pass,
            )
