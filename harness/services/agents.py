"""An arm's agent: setting it, turning it into something that the sandbox runs, and storing what it wrote."""

from collections.abc import Iterable
from typing import Any

from django.conf import settings
from django.db import transaction

from compliance import audit
from compliance.models import Project, User
from core.errors import RuleError
from core.validation import refuse_field, save_valid
from harness.models import ArmAgent
from harness.sandbox import Agent, trees
from harness.sandbox.agents import check_variable_name, command_words, variables_named
from tasks.access import access_arm
from tasks.models import Arm
from traces.models import Trace
from traces.services import store_trace
from traces.services.uploads import read_within_limits

WRITABLE = ["command", "network", "variables"]


@transaction.atomic
def set_agent(*, actor: User, arm_id: int, **values: Any) -> ArmAgent:
    """Give the arm an agent, or change its `command`, `network` or `variables`."""
    arm = access_arm(actor, arm_id)
    agent = ArmAgent.objects.filter(arm=arm).first() or ArmAgent(arm=arm)
    if "command" in values:
        values["command"] = values["command"].replace("\r\n", "\n").strip()
        try:
            command_words(values["command"])
        except RuleError as refusal:
            raise refuse_field("command", refusal.message) from None
    if "variables" in values:
        values["variables"] = sorted(set(values["variables"]))
        _require_allowed(values["variables"])
    changed = save_valid(agent, WRITABLE, **values)
    audit.record("arm.agent_set", actor=actor, target=arm, fields=changed, network=agent.network)
    return agent


def _require_allowed(names: Iterable[str]) -> None:
    for name in names:
        try:
            check_variable_name(name)
        except RuleError as refusal:
            raise refuse_field("variables", refusal.message) from None
        if name not in settings.AGENT_VARIABLES:
            raise refuse_field("variables", f"The operator has not listed {name} in JURYBOX_AGENT_VARIABLES.")


def require_agent(arm: Arm) -> ArmAgent:
    if not hasattr(arm, "agent"):
        raise RuleError(f"{arm.name} has no agent. Give it a command under Agents first.")
    return arm.agent


def agent_of(arm: Arm) -> Agent:
    stored = require_agent(arm)
    return runnable(stored.command, stored.network, stored.variables)


def runnable(command: str, network: bool, variables: list[str]) -> Agent:
    """For a job, since the values come from the worker's environment. What the operator allows is checked again."""
    _require_allowed(variables)
    return Agent(command, network, variables_named(variables))


def store_agent_trace(project: Project, content: bytes | None) -> tuple[Trace | None, str]:
    """The redacted, stored trace, or else why the file could not be read. With no file, neither."""
    if not content:
        return None, ""
    with trees.scratch() as folder:
        trees.write_file(folder, "trace", content)
        try:
            found = next(iter(read_within_limits(folder / "trace")), None)
        except RuleError as refusal:
            return None, refusal.message
    return (store_trace(project, found), "") if found else (None, "The file holds no trace.")
