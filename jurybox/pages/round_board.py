"""One round on one page: where its tasks are, what is stuck, and whether it will finish in time."""

from django.contrib import admin
from django.db.models import Count
from django.http import HttpRequest, HttpResponse
from django.urls import reverse

from compliance.access import STAFF_ROLES, acting_user
from compliance.admin.scoped import audit_link
from core.admin import ServiceAdmin, admin_page
from jurybox.pages.admin_home import next_step
from jurybox.pages.shadow_test import invitations_to_pass_on, links_to_pass_on
from tasks import progress
from tasks.access import access_round
from tasks.attention import NEEDS
from tasks.eligibility import standings
from tasks.models import Round, Task
from tasks.targets import wants

BUSIEST = 12


def _actions(round: Round) -> list[tuple[str, str]]:
    pages = admin.site.get_model_admin(Round)
    assert isinstance(pages, ServiceAdmin)
    actions = [(d.label, pages.decision_path(round, d.name)) for d in pages.decisions.values() if d.when(round)]
    if round.status in (Round.Status.DRAFT, Round.Status.OPEN):
        adding = [("Add a task", "add_task"), ("Import tasks", "import_tasks")]
        actions[:0] = [(label, reverse(name, args=[round.pk])) for label, name in adding if not round.imported_from]
        actions.append(("Deadline and size", reverse("admin:tasks_round_change", args=[round.pk])))
    if round.status == Round.Status.DRAFT:
        actions.append(("Rubric", reverse("study_rubric", args=[round.study_id])))
    return actions


def round_board(request: HttpRequest, round_id: int) -> HttpResponse:
    user = acting_user(request)
    round = access_round(user, round_id, *STAFF_ROLES)
    work = round.tasks.filter(purpose=Task.Purpose.WORK)
    counts = dict(work.values_list("station").annotate(number=Count("*")).order_by())
    live = sum(number for station, number in counts.items() if station not in Task.ENDED)
    settled = counts.get(Task.Station.SETTLED, 0)
    pool, is_open = standings(round), round.status == Round.Status.OPEN
    is_live = is_open or round.status == Round.Status.DRAFT
    needs = [(name, need.label, need.among(work).count()) for name, need in NEEDS.items()] if is_live else []
    study_page = reverse("admin:tasks_study_change", args=[round.study_id])
    manages = admin.site.get_model_admin(Round).has_change_permission(request, round)
    return admin_page(
        request,
        "jurybox/round_board.html",
        str(round),
        crumbs=[("Rounds", reverse("admin:tasks_round_changelist"))],
        buttons=[("Study", study_page), audit_link(round)],
        actions=_actions(round) if manages else [],
        manages=manages,
        round=round,
        pins=round.pinned_arms.select_related("arm"),
        next_step=next_step(round, live, settled),
        task_list=f"{reverse('admin:tasks_task_changelist')}?round__id__exact={round.pk}&purpose__exact=work",
        stations=[(s, counts.get(s, 0)) for s in Task.Station if s not in Task.ENDED or s in counts],
        settled=settled,
        planned=max(live, round.target_tasks) if is_live else live,
        needs=[need for need in needs if need[2]],
        wants=wants([round])[round.pk],
        stuck=progress.stuck_work(round, pool) if is_open else [],
        warnings=progress.pool_warnings(round, pool, live) if is_live and not round.imported_from else [],
        forecast=progress.forecast(round, max(live, round.target_tasks) - settled)
        if is_open and not round.imported_from
        else None,
        invitations=links_to_pass_on(user, round) if round.study.is_shadow_test and is_open and manages else [],
        unsent=invitations_to_pass_on(user, round).count() if manages and not round.study.is_shadow_test else 0,
        pool_size=len(pool),
        busiest=sorted(pool, key=lambda standing: -standing.seats_taken)[:BUSIEST],
    )
