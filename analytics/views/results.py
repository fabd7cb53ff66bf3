"""A project's board, a study's trend, a round's results, and the evidence behind a figure."""

from collections.abc import Callable

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.views.decorators.http import require_POST, require_safe
from django_htmx.http import HttpResponseClientRefresh

from analytics import board, previews, results
from analytics.access import client_results, readable_study, visible_alerts, visible_results
from analytics.design import dimension_names
from analytics.evidence import parse_question, ranked_tasks, task_sheets
from analytics.exhibits import board_exhibits, round_exhibits, trend_exhibits
from analytics.trends import study_trend
from analytics.views.layout import Reader
from compliance import audit
from compliance.access import READER_ROLES, access_project, acting_user
from tasks.access import access_round
from tasks.models import Round

TASKS_ON_A_PAGE = 10
MOST_ALERTS = 10


@require_safe
def project_board(request: HttpRequest, project_id: int) -> HttpResponse:
    user = acting_user(request)
    reader = Reader.of(request, access_project(user, project_id, *READER_ROLES))
    found = visible_results(user, reader.project.rounds.all())
    data = board.project_board(found, reader.cut)
    latest = {result.round.study_id: result for result in found}
    studies = [(study, latest.get(study.pk)) for study in reader.project.studies.order_by("name")]
    return reader.exhibits_page(
        "analytics/board.html",
        f"{reader.project}: results",
        board_exhibits(data),
        found,
        buttons=[
            ("Net Improvement Rate", reverse("improvement_board", args=[project_id])),
            ("Cross-check", reverse("project_cross_check", args=[project_id])),
        ],
        board=data,
        is_provisional=any(result.is_provisional for result in found),
        studies=[(study, result) for study, result in studies if result or reader.is_staff],
    )


@require_safe
def study_results(request: HttpRequest, study_id: int) -> HttpResponse:
    user = acting_user(request)
    study = readable_study(user, study_id)
    reader, rounds = Reader.of(request, study.project), study.rounds.exclude(status=Round.Status.DRAFT)
    found = visible_results(user, rounds)
    by_round = {result.round_id: result for result in found}
    listed = [(round, by_round.get(round.pk)) for round in rounds.order_by("-number")]
    trend = study_trend(found, reader.cut)
    buttons = [("Study", reverse("admin:tasks_study_change", args=[study.pk]))] * reader.is_staff
    buttons.append(("Cross-check", reverse("study_cross_check", args=[study.pk])))
    if reader.manages and not study.is_shadow_test:
        buttons.append(("Thresholds", reverse("study_thresholds", args=[study.pk])))
        buttons.append(("Plan a round's size", f"{reverse('plan_study')}?study={study.pk}"))
    return reader.exhibits_page(
        "analytics/study.html",
        f"{study}: results",
        trend_exhibits(trend),
        found,
        crumbs=reader.crumbs(),
        buttons=buttons,
        study=study,
        trend=trend,
        latest=trend["rounds"][-1] if trend["rounds"] else None,
        is_provisional=any(result.is_provisional for result in found),
        rounds=[(round, result) for round, result in listed if result or reader.is_staff],
        alerts=visible_alerts(user).filter(round__study=study)[:MOST_ALERTS],
    )


@require_safe
def round_results(request: HttpRequest, round_id: int) -> HttpResponse:
    user = acting_user(request)
    round = access_round(user, round_id, *READER_ROLES)
    reader = Reader.of(request, round.project)
    is_from_job = reader.is_staff and previews.needs_job(round)
    result = previews.recent_preview(round) if is_from_job else results.shown_result(user, round)
    if "HX-Request" in request.headers and "ready" in request.GET:  # the page asks whether the job has ended
        return HttpResponseClientRefresh() if result else HttpResponse(status=204)
    data = results.cut_data(result, reader.cut) if result else None
    names = dimension_names(data) if data else {}
    return reader.exhibits_page(
        "analytics/round.html",
        str(round),
        round_exhibits(data) if data else [],
        [result] if result else [],
        crumbs=reader.crumbs(round.study),
        buttons=[
            ("All rounds of the study", reverse("study_results", args=[round.study_id])),
            ("Cross-check", reverse("study_cross_check", args=[round.study_id])),
        ],
        round=round,
        result=result,
        data=data,
        is_from_job=is_from_job,
        is_stale=reader.is_staff and result and result.pk and results.is_stale(result),
        clients_see=next(iter(client_results([round])), None) if reader.is_staff else None,
        alerts=[(alert, names.get(alert.dimension)) for alert in visible_alerts(user).filter(round=round)],
    )


@require_POST
def change_results(request: HttpRequest, round_id: int) -> HttpResponse:
    user = acting_user(request)
    access_round(user, round_id)
    actions: dict[str, tuple[Callable[..., object], str]] = {
        "refresh": (results.refresh_results, "The results are up to date."),
        "share": (results.share_results, "The client can now see these results, marked as provisional."),
        "unshare": (results.stop_sharing, "The client no longer sees provisional results of this round."),
    }
    if chosen := actions.get(request.POST.get("action", "")):
        chosen[0](actor=user, round_id=round_id)
        messages.success(request, chosen[1])
    return redirect("round_results", round_id)


@require_safe
def round_evidence(request: HttpRequest, round_id: int) -> HttpResponse:
    user = acting_user(request)
    round = access_round(user, round_id, *READER_ROLES)
    reader, result = Reader.of(request, round.project), results.shown_result(user, round)
    if result is None:
        raise Http404
    question = parse_question(request.GET.dict(), result.data)
    ranked, is_best_first = ranked_tasks(result, question), request.GET.get("order") == "best"
    page = Paginator(ranked[::-1] if is_best_first else ranked, TASKS_ON_A_PAGE).get_page(request.GET.get("page"))
    audit.record("results.evidence_viewed", actor=user, target=round, tasks=[entry.task_id for entry in page])
    return reader.page(
        "analytics/evidence.html",
        question.title(result.data),
        crumbs=[*reader.crumbs(round.study), (f"Round {round.number}", reverse("round_results", args=[round.pk]))],
        result=result,
        question=question,
        page=page,
        is_best_first=is_best_first,
        sheets=task_sheets(result.data, question, list(page)),
    )
