"""A shadow test's traces, for whoever may read its results."""

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.urls import reverse
from django.views.decorators.http import require_safe

from analytics.access import holds_role
from analytics.design import Data
from analytics.names import people_of
from analytics.results import shown_result
from analytics.shadow.counting import HelpClass
from compliance.access import READER_ROLES, STAFF_ROLES, acting_user
from tasks.access import access_round
from tasks.models import Run, Task
from traces.blinding.people import NameMasker
from traces.viewer import serve
from traces.viewer.view import MaskedView


def _open_run(request: HttpRequest, round_id: int, run_id: int) -> tuple[MaskedView, Run, list[Data]]:
    user = acting_user(request)
    result = shown_result(user, access_round(user, round_id, *READER_ROLES))
    rows = result.data["shadow"]["runs"] if result and result.data["shadow"] else []
    if not any(row["id"] == run_id for row in rows):
        raise Http404
    runs = Run.objects.exclude(task__station=Task.Station.WITHDRAWN).select_related(
        "trace", "arm", "task__round__study"
    )
    run = get_object_or_404(runs.defer("diff", "test_output"), pk=run_id)
    view = MaskedView(
        run.trace,
        reader=user,
        url=reverse("shadow_run_part", args=[round_id, run_id]),
        blind=False,
        run=run,
        title=run.arm.name,
        masker=NameMasker(people_of(round_id)),
    )
    names = {arm["id"]: arm["name"] for arm in result.data["arms"]} if result else {}
    return view, run, [row | {"name": names[row["arm"]]} for row in rows if row["task"] == run.task_id]


@require_safe
def shadow_run(request: HttpRequest, round_id: int, run_id: int) -> HttpResponse:
    view, run, rows = _open_run(request, round_id, run_id)
    rows = [row | {"label": HelpClass(row["class"]).label} for row in rows]
    context = {
        "view": view,
        "run": run,
        "round": run.task.round,
        "row": next(row for row in rows if row["id"] == run_id),
        "others": [row for row in rows if row["id"] != run_id],
        "is_staff": holds_role(acting_user(request), run.task.project_id, *STAFF_ROLES),
    }
    return render(request, "analytics/shadow_run.html", context)


@require_safe
def shadow_run_part(request: HttpRequest, round_id: int, run_id: int) -> HttpResponse:
    return serve(request, _open_run(request, round_id, run_id)[0])
