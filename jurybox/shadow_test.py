"""The study template for a team that compares agents on a few of its own tasks."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

from django.db import transaction

from compliance.access import require_manager
from compliance.models import Project, Role, User
from core.errors import RuleError
from core.validation import refuse_field
from experts.models import Expert
from experts.services.invitations import Invitee, invite_experts
from jurybox.set_up import set_up_study
from scoring import default_rubric
from scoring.models import Rubric
from scoring.rubric_editing import choose_rubric, create_rubric
from tasks.models import Arm, Round, Study
from tasks.services import rounds, studies

MODES = {2: Study.Mode.GSB, 3: Study.Mode.RANKING}
RUBRIC_NAME, RUBRIC_KEYS = "Shadow test rubric", ("completeness", "fluidity")
LEASE_HOURS = 7 * 24  # the team does this beside its day's work


def _rubric(actor: User, project: Project) -> Rubric:
    dimensions = [dimension for dimension in default_rubric.DIMENSIONS if dimension["key"] in RUBRIC_KEYS]
    known = project.rubrics.filter(name__iexact=RUBRIC_NAME).first()
    return known or create_rubric(actor=actor, project_id=project.pk, name=RUBRIC_NAME, dimensions=dimensions)


def _team(actor: User, project: Project, emails: Sequence[str]) -> list[Expert]:
    """Newcomers skip screening and the exam. They get no tier, so no other study's work can reach them."""
    others = project.grants.live().exclude(role=Role.EXPERT).filter(user__email__in=emails).select_related("user")
    if grant := others.first():
        who = f"{grant.user.email} is this project's {grant.get_role_display().lower()}"
        raise refuse_field("team", f"{who}, and whoever runs and judges tasks holds no other role. Leave them out.")
    invitees = [Invitee(email, profile={"clearance": project.sensitivity}) for email in emails]
    invite_experts(actor=actor, invitees=invitees, status=Expert.Status.NDA)
    team = list(Expert.objects.filter(user__email__in=emails).select_related("user"))
    for member in team:
        if member.status not in (Expert.Status.NDA, *Expert.WORKING):
            status = member.get_status_display().lower()
            raise refuse_field("team", f"{member} is known here (status: {status}). Admit them under Experts first.")
        if member.clearance < project.sensitivity:
            raise refuse_field("team", f"{member} lacks the clearance for this project. Raise it under Experts first.")
    return team


@transaction.atomic
def start_shadow_test(
    *,
    actor: User,
    name: str,
    agents: Sequence[dict[str, Any]],
    team: Sequence[str],
    deadline: datetime,
    target_tasks: int = 5,
    is_reviewed: bool = False,
    **project: Any,
) -> Round:
    """Return its open round. `team` holds e-mail addresses, and `project` what `set_up_study` takes for one."""
    require_manager(actor)
    emails = sorted({email.strip().lower() for email in team})
    if len({agent["name"].casefold() for agent in agents}) != len(agents) or len(agents) not in MODES:
        raise RuleError("A shadow test compares two or three agents, each with a name of its own.")
    if len(emails) < 1 + is_reviewed:
        raise refuse_field("team", "A review takes a second person." if emails else "Name at least one person.")
    study = {
        "name": name,
        "question": "How much help does each agent need on our own tasks?",
        "mode": MODES[len(agents)],
        "is_shadow_test": True,
        "reviewers": 1,
        "review_percent": 100 * is_reviewed,
        "max_share_percent": 100,
        "owner_lease_hours": LEASE_HOURS,
    }
    # The team starts each agent itself, so it has to know which is which.
    longest = Arm._meta.get_field("codename").max_length
    draft = set_up_study(
        actor=actor,
        study=study,
        candidates=[agent | {"codename": agent["name"][:longest]} for agent in agents],
        anchor=None,
        experts=[],
        deadline=deadline,
        target_tasks=target_tasks,
        **project,
    )
    members = _team(actor, draft.project, emails)
    studies.add_to_pool(actor=actor, study_id=draft.study_id, expert_ids=[member.pk for member in members])
    choose_rubric(
        actor=actor,
        study_id=draft.study_id,
        rubric_id=_rubric(actor, draft.project).pk,
        reason_for_each_run=False,
        reason_for_extreme_scores=False,
    )
    return rounds.open_round(actor=actor, round_id=draft.pk)
