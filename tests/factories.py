"""Builders for test data. They go through the real services wherever a service exists."""

import itertools
from datetime import timedelta

from allauth.mfa.totp.internal.auth import TOTP
from django.test import Client as Browser
from django.utils import timezone

from compliance import grants, projects, tokens
from compliance.models import Role, Scope, User
from experts.models import Expert, Stack, Tier
from tasks.models import Arm, Study
from tasks.services import arms, intake, proposals, rounds, studies
from traces.formats.model import Origin, Status, Step, StepKind, ToolCall, ToolKind, Trace
from traces.services import store_trace

PASSWORD = "a long test password"
TOTP_KEY = "JBSWY3DPEHPK3PXPJBSWY3DPEHPK3PXP"
EASY = {"files": 0, "ambiguity": 0, "knowledge": 0, "length": 0}
_serial = itertools.count(1)


def make_user(name=None, **fields):
    number = next(_serial)
    return User.objects.create_user(f"user{number}@example.com", PASSWORD, name=name or f"Person {number}", **fields)


def make_manager(**fields):
    return make_user(is_manager=True, is_staff=True, **fields)


def with_second_factor(user):
    TOTP.activate(user, TOTP_KEY)
    return user


def make_project(manager, **values):
    client = projects.create_client(actor=manager, name=f"Client {next(_serial)}")
    return projects.create_project(actor=manager, client_id=client.pk, **{"name": f"Project {next(_serial)}"} | values)


def manager_of(project):
    return project.grants.filter(role=Role.MANAGER).earliest("pk").user


def make_member(project, role):
    """A further manager, a client or an auditor."""
    user = make_user()
    grants.grant_role(actor=manager_of(project), project_id=project.pk, user=user, role=role)
    return user


def stack(name="Python"):
    return Stack.objects.get_or_create(name=name)[0]


def make_expert(round=None, *, tier=3, name=None, **fields):
    """An active Python expert; with `round`, in its pool and under its NDA."""
    expert = Expert.objects.create(user=make_user(name), **{"status": Expert.Status.ACTIVE} | fields)
    if tier:
        Tier.objects.create(expert=expert, stack=stack(), level=tier, reason="Set by a test.")
    if round:
        join(expert, round)
    return expert


def join(expert, round, quota=None):
    project = round.project
    studies.add_to_pool(actor=manager_of(project), study_id=round.study_id, expert_ids=[expert.pk], quota=quota)
    projects.sign_nda(actor=expert.user, project_id=project.pk, version=project.nda_version, signed_name="Signed")


def make_arm(project, **values):
    number = next(_serial)
    values = {"name": f"Secret arm {number}", "model": f"secret-model-{number}"} | values
    return arms.create_arm(actor=manager_of(project), project_id=project.pk, **values)


def make_round(project, mode="single", *, anchor=False, is_open=True, target_tasks=30, **study_values):
    """A new study with its first round."""
    actor = manager_of(project)
    values = {"name": f"Study {next(_serial)}", "mode": mode} | study_values
    study = studies.create_study(actor=actor, project_id=project.pk, **values)
    round = rounds.create_round(
        actor=actor,
        study_id=study.pk,
        candidates=[make_arm(project) for _ in range(Study.ARM_COUNT[mode])],
        anchor=make_arm(project) if anchor else None,
        deadline=timezone.now() + timedelta(days=7),
        target_tasks=target_tasks,
    )
    return rounds.open_round(actor=actor, round_id=round.pk) if is_open else round


def six_steps(prompt="Fix the sum in calc.py.", answer="The sum is right now, and the tests pass."):
    """A prompt, a read, a failing test run, an edit, a passing test run and an answer."""

    def call(number, name, kind, subject, **values):
        tool = ToolCall(name, kind, subject=subject, **{"status": Status.OK} | values)
        return Step(number, 1, StepKind.TOOL, tool=tool)

    diff = "--- a/calc.py\n+++ b/calc.py\n@@ -1,2 +1,2 @@\n def add(a, b):\n-    return a - b\n+    return a + b\n"
    return [
        Step(1, 1, StepKind.USER, prompt, Origin.HUMAN),
        call(2, "Read", ToolKind.READ, "calc.py", paths=["calc.py"], output="def add(a, b):\n    return a - b\n"),
        call(3, "Bash", ToolKind.SHELL, "pytest -q", output="1 failed", status=Status.ERROR, exit_code=1),
        call(4, "Edit", ToolKind.EDIT, "calc.py", paths=["calc.py"], diff=diff, output=""),
        call(5, "Bash", ToolKind.SHELL, "pytest -q", output="1 passed", exit_code=0),
        Step(6, 1, StepKind.AGENT, answer),
    ]


def make_trace(project, *, steps=None, models=(), harness=None, **texts):
    """A stored trace of `steps`, or else of `six_steps(**texts)`."""
    return store_trace(project, Trace("atif", steps or six_steps(**texts), harness=harness, models=list(models)))


def make_task(round, *, with_traces=True, **values):
    """A graded task that waits for reviewers or, without traces, for an owner."""
    pinned = Arm.objects.filter(pins__round=round).order_by("pk")
    runs = [intake.FinishedRun(arm, make_trace(round.project)) for arm in pinned] if with_traces else []
    values = {"prompt": f"Fix bug {next(_serial)}.", "stack": stack(), "difficulty": 2} | values
    return intake.add_task(actor=manager_of(round.project), round_id=round.pk, runs=runs, **values)


def propose(expert, round, **values):
    values = {
        "prompt": f"Repair {next(_serial)} and {next(_serial)}.",
        "stack": stack(),
        "checklist": EASY,
        "code_source": "My own repository",
        "rights": "training",
    } | values
    return proposals.propose_task(actor=expert.user, round_id=round.pk, **values)


def browser_for(user):
    browser = Browser()
    browser.force_login(user)
    return browser


def api_for(user, scopes=tuple(Scope.values)):
    return Browser(headers={"Authorization": f"Bearer {tokens.create_token(actor=user, name='Test', scopes=scopes)}"})
