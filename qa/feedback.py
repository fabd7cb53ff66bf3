"""What an expert is told about their work. It never says which task was gold, and flags are not part of it."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from django.db.models import Exists, F, OuterRef, QuerySet
from django.urls import reverse
from django.utils import timezone

from compliance.models import Sensitivity
from experts.access import workable_projects
from experts.models import Expert
from qa.models import Appeal, SpotCheck
from scoring.access import open_reworks
from tasks.access import reopened_assignments
from tasks.models import Task
from tasks.titles import Mask, title_mask

APPEAL_WINDOW = timedelta(days=14)
TONES = {SpotCheck.Outcome.ACCEPTED: "good", SpotCheck.Outcome.REWORK: "warn", SpotCheck.Outcome.REJECTED: "bad"}

reopened_assignments.append(lambda: Appeal.objects.filter(outcome="").values("spot_check__judgment__assignment"))


@dataclass(frozen=True)
class Feedback:
    """`is_readable` is False once the expert may no longer read the project. Its texts are then empty."""

    check_id: int
    outcome: str
    tone: str  # a badge's class
    at: datetime
    judged_at: datetime
    is_readable: bool
    title: str
    comment: str
    path: str
    rework_path: str  # empty unless a revision is wanted
    may_appeal: bool
    appeal: str  # how it stands; empty without one
    appeal_reason: str
    reply: str


def own_checks(expert: Expert) -> QuerySet[SpotCheck]:
    return SpotCheck.objects.filter(judgment__expert=expert).exclude(outcome="")


def obstacle_to_appeal(check: SpotCheck) -> str | None:
    if check.outcome == SpotCheck.Outcome.ACCEPTED:
        return "This judgment was accepted, so there is nothing to appeal."
    if hasattr(check, "appeal"):
        return "You have already appealed this decision."
    if check.decided_at and check.decided_at + APPEAL_WINDOW < timezone.now():
        return f"A decision can be appealed for {APPEAL_WINDOW.days} days, and those have passed."
    return None


def feedback_rows(expert: Expert) -> QuerySet[SpotCheck]:
    """For `as_feedback`, newest first."""
    readable = Task.objects.filter(pk=OuterRef("judgment__task"), project__in=workable_projects(expert.user))
    return (
        own_checks(expert)
        .select_related("judgment", "appeal")
        .annotate(
            title=F("judgment__task__title"),
            sensitivity=F("project__sensitivity"),
            is_readable=Exists(readable.exclude(station=Task.Station.WITHDRAWN)),
            wants_rework=Exists(open_reworks().filter(judgment=OuterRef("judgment"))),
        )
        .order_by("-decided_at", "-pk")
    )


def as_feedback(check: SpotCheck, mask: Mask) -> Feedback:
    facts, appeal = vars(check), getattr(check, "appeal", None)
    is_readable, said = facts["is_readable"], appeal or Appeal()
    wants_rework = is_readable and facts["wants_rework"]
    is_closed = facts["sensitivity"] == Sensitivity.RESTRICTED and not (wants_rework or (appeal and not appeal.outcome))
    # A closed task's comments stay for as long as an appeal may be made, which nobody could write without them.
    if is_closed and (said.decided_at or check.decided_at or check.created_at) + APPEAL_WINDOW < timezone.now():
        is_readable = False
    return Feedback(
        check_id=check.pk,
        outcome=check.get_outcome_display(),
        tone=TONES[SpotCheck.Outcome(check.outcome)],
        at=check.decided_at or check.created_at,
        judged_at=check.judgment.submitted_at,
        is_readable=is_readable,
        title=mask(facts["title"]) if is_readable and not is_closed else "",
        comment=check.comment if is_readable else "",
        path=f"{reverse('feedback')}#check-{check.pk}",
        rework_path=reverse("workbench", args=[check.judgment.assignment_id]) if wants_rework else "",
        may_appeal=obstacle_to_appeal(check) is None,
        appeal=f"Appeal {appeal.outcome or 'waiting'}" if appeal else "",
        appeal_reason=said.reason if is_readable else "",
        reply=said.reply if is_readable else "",
    )


def recent_feedback(expert: Expert, limit: int = 5) -> list[Feedback]:
    """For the expert's home, in two queries."""
    mask = title_mask(expert.user)
    return [as_feedback(check, mask) for check in feedback_rows(expert)[:limit]]
