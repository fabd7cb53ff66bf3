from django.db import models

from tasks.models import Arm


class ArmAgent(models.Model):
    """How the harness runs an arm by itself."""

    arm = models.OneToOneField(Arm, models.PROTECT, related_name="agent")
    command = models.TextField(
        max_length=20_000,
        help_text="Runs in the workspace, without a shell. It may hold {prompt}, {prompt_file}, {trace} and "
        "{workspace}. The prompt is on standard input too.",
    )
    network = models.BooleanField(
        "may use the network",
        default=False,
        help_text="Needed to reach a model. The agent can then reach whatever the worker can.",
    )
    variables = models.JSONField(default=list, blank=True, help_text="The names of the variables that it gets.")

    class Meta:
        verbose_name = "agent"

    def __str__(self) -> str:
        return self.arm.name

    @property
    def project_id(self) -> int:
        return self.arm.project_id
