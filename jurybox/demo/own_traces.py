"""Adds the visitor's own trace files to the demo, as tasks to judge."""

from collections.abc import Callable, Iterator
from datetime import timedelta
from pathlib import Path

from django.utils import timezone

from compliance import grants, projects
from compliance.models import Project, Role, User
from core.errors import RuleError
from experts.models import Expert, Stack
from jurybox.set_up import set_up_study
from tasks.models import Round, Study
from tasks.services import intake, rounds
from traces.models import Trace
from traces.services import import_file, load_trace

PROJECT = "Your traces"


def _round(manager: User, expert: Expert, client: User) -> Round:
    """In a project of its own, whose gate has the standard limits."""
    earlier = Round.objects.filter(project__name=PROJECT).order_by("pk").last()
    if earlier and earlier.status == Round.Status.OPEN:
        return earlier
    deadline = timezone.now() + timedelta(days=14)
    if earlier:
        draft = rounds.plan_next_round(actor=manager, study_id=earlier.study_id, deadline=deadline)
        return rounds.open_round(actor=manager, round_id=draft.pk)
    draft = set_up_study(
        actor=manager,
        client="Example Labs",
        project=PROJECT,
        sensitivity=1,
        client_email="",
        study={"name": PROJECT, "mode": Study.Mode.SINGLE, "reviewers": 1, "max_share_percent": 100},
        candidates=[{"name": "Your agent"}],
        anchor=None,
        experts=[expert],
        deadline=deadline,
        target_tasks=1,
    )
    grants.grant_role(actor=manager, project_id=draft.project_id, user=client, role=Role.CLIENT)
    projects.sign_nda(actor=expert.user, project_id=draft.project_id, version=1, signed_name=expert.user.name)
    return rounds.open_round(actor=manager, round_id=draft.pk)


def _traces_under(manager: User, project: Project, folder: Path, warn: Callable[[str], None]) -> Iterator[Trace]:
    for path in sorted(folder.iterdir()):
        try:
            yield from import_file(actor=manager, project=project, path=path)
        except RuleError as refusal:
            if path.is_dir() and not path.is_symlink():
                yield from _traces_under(manager, project, path, warn)
            else:
                warn(f"Skipped {path.name!r}. {refusal.message.partition('. ')[0].rstrip('.')}.")


def add_own_traces(sign_ins: dict[str, str], folder: Path, warn: Callable[[str], None]) -> int:
    """Return how many tasks were added. A trace that was added before adds none."""
    manager, expert, client = (User.objects.get(email=sign_ins[role]) for role in ("Manager", "Expert", "Client"))
    round = _round(manager, expert.expert, client)
    arm, stack = round.pinned_arms.get().arm, Stack.objects.get(name="Python")
    found = added = 0
    for trace in _traces_under(manager, round.project, folder, warn):
        found += 1
        key = f"{trace.upload.sha256 if trace.upload else trace.pk}:{trace.position}"
        if not round.project.tasks.filter(key=key).exists():
            prompt = load_trace(trace).opening_prompt[:100_000].strip() or "(This trace has no opening prompt.)"
            values = {"prompt": prompt, "stack": stack, "difficulty": 2, "code_source": "Your own files"}
            intake.add_task(actor=manager, round_id=round.pk, key=key, runs=[intake.FinishedRun(arm, trace)], **values)
            added += 1
    if not found:
        raise RuleError(f"No file under {folder} is a trace that Jurybox reads. Try `jurybox trace inspect` on one.")
    return added
