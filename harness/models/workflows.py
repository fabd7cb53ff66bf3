from django.db import models
from django.db.models import Q
from django.urls import reverse
from django.utils import timezone

from compliance.models import Project, User
from harness.workflows.results import StagePlan, StageResult
from tasks.models import Arm
from traces.models import Trace


class Workflow(models.Model):
    """One version of a workflow folder. Its files never change, so all of its runs can be compared."""

    class Status(models.TextChoices):
        CHECKING = "checking", "Being checked"
        READY = "ready"
        UNUSABLE = "unusable"

    project = models.ForeignKey(Project, models.PROTECT, related_name="workflows")
    name = models.CharField(max_length=50)
    version = models.PositiveIntegerField()
    description = models.TextField(blank=True)
    digest = models.CharField(max_length=64)
    file = models.FileField(max_length=200)
    stages = models.JSONField(help_text="As declared: name, prompt, outputs, weight, pass mark and budget.")
    status = models.CharField(max_length=10, choices=Status, default=Status.CHECKING)
    validation = models.JSONField(null=True, blank=True, help_text="What the references and doing nothing score.")
    is_shared = models.BooleanField("shared with the client", default=False)
    created_by = models.ForeignKey(User, models.PROTECT, related_name="+", verbose_name="added by")
    created_at = models.DateTimeField("added", default=timezone.now)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["project", "name", "version"], name="one_workflow_version"),
            models.UniqueConstraint(fields=["project", "digest"], name="one_copy_of_a_workflow"),
        ]

    def __str__(self) -> str:
        return f"{self.name}, version {self.version}"

    def get_absolute_url(self) -> str:
        return reverse("workflow_results", args=[self.pk])

    @property
    def plan(self) -> list[StagePlan]:
        return [StagePlan(**stage) for stage in self.validation["plan"]] if self.validation else []


class WorkflowRun(models.Model):
    class Mode(models.TextChoices):
        RECOVERY = "recovery"
        CASCADE = "cascade"

    class Status(models.TextChoices):
        WAITING = "waiting"
        RUNNING = "running"
        FINISHED = "finished"
        VOID = "void"
        CANCELLED = "cancelled"

    UNENDED = (Status.WAITING, Status.RUNNING)

    workflow = models.ForeignKey(Workflow, models.PROTECT, related_name="runs")
    arm = models.ForeignKey(Arm, models.PROTECT, related_name="workflow_runs")
    command = models.TextField(help_text="The arm's command when the run was asked for.")
    mode = models.CharField(max_length=10, choices=Mode)
    status = models.CharField(max_length=10, choices=Status, default=Status.WAITING)
    void_reason = models.TextField(blank=True)
    created_by = models.ForeignKey(User, models.PROTECT, related_name="+")
    created_at = models.DateTimeField("asked for", default=timezone.now)
    ended_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        constraints = [
            models.CheckConstraint(
                condition=Q(status="void") & ~Q(void_reason="") | ~Q(status="void") & Q(void_reason=""),
                name="a_void_workflow_run_says_why",
            )
        ]

    def __str__(self) -> str:
        return f"Run {self.pk} of {self.workflow.name}"

    def get_absolute_url(self) -> str:
        return reverse("workflow_run", args=[self.pk])

    @property
    def project_id(self) -> int:
        return self.workflow.project_id

    @property
    def results(self) -> list[StageResult]:
        return [StageResult(**stage.result) for stage in self.stages.all()]

    @property
    def tone(self) -> str:
        return {"finished": "good", "running": "info", "void": "warn"}.get(self.status, "")


class RunStage(models.Model):
    """A finished stage. A run that was cut off goes on from its last one."""

    run = models.ForeignKey(WorkflowRun, models.PROTECT, related_name="stages")
    number = models.PositiveSmallIntegerField()
    result = models.JSONField()
    outputs = models.JSONField()
    agent_log = models.TextField(blank=True)
    grader_log = models.TextField(blank=True)
    trace = models.ForeignKey(Trace, models.PROTECT, null=True, related_name="workflow_stages")
    workspace = models.FileField(max_length=200)
    home = models.FileField(max_length=200, blank=True)  # removed when the run ends: agents keep credentials there

    class Meta:
        ordering = ["number"]
        constraints = [models.UniqueConstraint(fields=["run", "number"], name="one_result_for_a_stage")]

    def __str__(self) -> str:
        return f"{self.run}: {self.result['name']}"
