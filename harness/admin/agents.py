from typing import Any

from django import forms
from django.conf import settings
from django.contrib import admin
from django.http import HttpRequest
from django.utils.text import Truncator

from compliance.admin.scoped import ProjectAdmin, VisibleFilter, audit_link
from compliance.models import User
from harness.models import ArmAgent
from harness.services import agents
from tasks.models import Arm


class AgentForm(forms.ModelForm):
    variables = forms.MultipleChoiceField(
        choices=lambda: [(name, name) for name in settings.AGENT_VARIABLES if not name.upper().startswith("JURYBOX_")],
        required=False,
        widget=forms.CheckboxSelectMultiple,
        help_text="The agent gets only the variables ticked here. To offer one, such as a model's key, the operator "
        "lists its name in JURYBOX_AGENT_VARIABLES.",
    )


@admin.register(ArmAgent)
class AgentAdmin(ProjectAdmin):
    about = "An agent is the command that runs an arm in the sandbox, for benchmarks and workflows."
    when_empty = "Add an agent for each arm that the harness should run by itself."
    project_path = "arm__project"
    form = AgentForm
    fields = ["arm", *agents.WRITABLE]
    list_display = ["arm", "project", "runs", "network"]
    list_filter = [("arm__project", VisibleFilter)]
    list_select_related = ["arm__project"]
    search_fields = ["arm__name"]

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> list[str]:
        return ["arm"] if obj else []

    def links(self, user: User, row: Any) -> list[tuple[str, str]]:
        return [audit_link(row.arm)] if row else []

    def project(self, agent: ArmAgent) -> str:
        return str(agent.arm.project)

    @admin.display(description="Command")
    def runs(self, agent: ArmAgent) -> str:
        return Truncator(agent.command).chars(80)

    def create(self, actor: User, arm: Arm, **values: Any) -> ArmAgent:
        return agents.set_agent(actor=actor, arm_id=arm.pk, **values)

    def update(self, actor: User, agent: ArmAgent, **changes: Any) -> None:
        agents.set_agent(actor=actor, arm_id=agent.arm_id, **changes)
