from dataclasses import replace
from typing import Any

from django.contrib import messages
from django.db.models import Count, Exists, OuterRef
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import path, reverse
from django.views.decorators.http import require_http_methods, require_safe

from analytics.design import Data
from analytics.improvement import draws
from analytics.improvement.boards import current_board
from analytics.improvement.exhibits import board_exhibits
from analytics.improvement.forms import AllocationForm, QuestionForm
from analytics.improvement.question import Method, Question
from analytics.models import MinedTrace
from analytics.views.layout import Reader
from analytics.wording import listed
from compliance.access import READER_ROLES, STAFF_ROLES, access_project, acting_user
from core.forms import refusals_shown_on

MOST_ALLOCATIONS_SHOWN = 20


@require_safe
def improvement_board(request: HttpRequest, project_id: int) -> HttpResponse:
    project = access_project(acting_user(request), project_id, *READER_ROLES)
    reader = Reader.of(request, project)
    # A client learns of an arm here only once it is in their own logs.
    logged = project.arms.filter(Exists(MinedTrace.objects.logs().filter(arm=OuterRef("pk"))))
    form, question, reference = QuestionForm(request.GET, list(logged.order_by("name"))), None, None
    if form.is_valid():
        with refusals_shown_on(form):
            reference = form.cleaned_data.pop("reference")
            question = Question.checked(project, **form.cleaned_data)
    answer = current_board(project, question) if question else None
    board = answer.figures if answer else None
    if "HX-Request" in request.headers:  # the page asks whether its board is ready
        return HttpResponse(headers={"HX-Refresh": "true"} if board else {})
    logs = f"{reverse('project_logs', args=[project.pk])}?{replace(question, arms=()) if question else ''}"
    return reader.exhibits_page(
        "analytics/improvement/board.html",
        f"{project}: Net Improvement Rate",
        board_exhibits(board, reference=reference, logs_address=logs) if board else [],
        [],
        crumbs=reader.crumbs(),
        buttons=[("Logs", logs), *[("Arm draws", reverse("arm_draws", args=[project.pk]))] * reader.is_staff],
        project=project,
        form=form,
        method=question.method if question else form.cleaned_data.get("method"),
        methods=Method.choices,
        category=form.cleaned_data.get("category", ""),
        categories=[("", "All"), *MinedTrace.Category.choices],
        is_narrowed=any(request.GET.get(name) for name in ("since", "until", "arms", "reference")),
        answer=answer,
        board=board,
        **(_ways_on(board, question, reference) if board and question else {}),
    )


def _ways_on(board: Data, question: Question, reference: int | None) -> dict[str, Any]:
    overlapping = tuple(board["overlapping_arms"])
    return {
        "adjusted_for": listed(list(dict.fromkeys(name.partition(":")[0] for name in board["features"]))),
        "overlapping_names": listed([arm["name"] for arm in board["arms"] if arm["id"] in overlapping]),
        "overlapping_query": str(replace(question, arms=overlapping)),
        "lacks_reference": reference and reference not in [arm["id"] for arm in board["arms"] if arm["rank"]],
    }


@require_http_methods(["GET", "HEAD", "POST"])
def arm_draws(request: HttpRequest, project_id: int) -> HttpResponse:
    user = acting_user(request)
    project = access_project(user, project_id, *STAFF_ROLES)
    reader, arms = Reader.of(request, project), list(project.arms.order_by("name"))
    form = AllocationForm(request.POST if request.method == "POST" else None, arms, draws.current_allocation(project))
    if form.is_valid():
        with refusals_shown_on(form):
            weights = {} if "stop" in request.POST else form.weights
            draws.set_allocation(actor=user, project_id=project.pk, weights=weights)
            messages.success(request, "New draws use these shares." if weights else "No arms are being drawn.")
            return redirect("arm_draws", project.pk)
    names = {arm.pk: arm.name for arm in arms}
    allocations = project.allocations.annotate(drawn=Count("draws"), with_log=Count("draws__log")).order_by("-pk")
    board = reverse("improvement_board", args=[project.pk])
    return reader.page(
        "analytics/improvement/draws.html",
        "Arm draws",
        crumbs=[(f"{project}: Net Improvement Rate", board)],
        buttons=[("Randomised board", f"{board}?method={Method.RANDOMISED}")],
        form=form,
        address=request.build_absolute_uri(reverse("api_draws", args=[project.pk])),
        allocations=[
            (row, ", ".join(f"{names[arm]}: {chance:.0%}" for arm, chance in row.probabilities.items()))
            for row in allocations.select_related("created_by")[:MOST_ALLOCATIONS_SHOWN]
        ],
    )


urlpatterns = [
    path("results/projects/<int:project_id>/improvement/", improvement_board, name="improvement_board"),
    path("admin/projects/<int:project_id>/draws/", arm_draws, name="arm_draws"),
]
