from uuid import UUID

from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import F
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST, require_safe

from analytics.access import holds_role
from analytics.logs import intake, labels
from analytics.logs.access import UPLOADER_ROLES, access_log_upload, access_mined, may_remove, visible_log_uploads
from analytics.logs.forms import LANGUAGES, FilterForm, LabelForm, UploadForm
from analytics.logs.panel import signals_panel
from analytics.models import MinedTrace
from analytics.signals.definitions import HEADLINE_SIGNALS, Signal
from analytics.signals.findings import counted
from analytics.views.layout import Reader
from compliance import audit
from compliance.access import READER_ROLES, access_project, acting_user
from compliance.models import Project
from core.errors import RuleError
from core.forms import refusals_shown_on
from traces.formats.model import Origin
from traces.models import Step
from traces.summary import summarise
from traces.viewer import TraceView, serve
from traces.viewer.text import printable

ROWS_ON_A_PAGE = 50
UPLOADS_ON_A_PAGE = 20


def _crumbs(project: Project) -> list[tuple[str, str]]:
    return [(f"{project}: logs", reverse("project_logs", args=[project.pk]))]


@require_safe
def project_logs(request: HttpRequest, project_id: int) -> HttpResponse:
    user = acting_user(request)
    project = access_project(user, project_id, *READER_ROLES)
    reader = Reader.of(request, project)
    form = FilterForm(request.GET, project=project, is_staff=reader.is_staff)
    rows = form.applied_to(project.mined_traces.all()).order_by("-date", "-pk")
    page = Paginator(rows.annotate(arm_name=F("arm__name")), ROWS_ON_A_PAGE).get_page(request.GET.get("page"))
    openings = Step.objects.filter(trace__in=[row.trace_id for row in page], origin=Origin.HUMAN, turn=1)
    prompts: dict[UUID | None, str] = dict(openings.values_list("trace", "label"))
    if prompts:
        audit.record_read("logs.openings_viewed", actor=user, target=project, page=page.number)
    low = form.cleaned_data.get("low")
    signals = list(dict.fromkeys([*([Signal(low)] if low else []), *HEADLINE_SIGNALS]))
    may_upload = holds_role(user, project.pk, *UPLOADER_ROLES)
    return reader.page(
        "analytics/logs/list.html",
        f"{project}: logs",
        project=project,
        buttons=[("Upload logs" if may_upload else "Uploads", reverse("log_uploads", args=[project.pk]))],
        form=form,
        page=page,
        signals=signals,
        rows=[
            (row, printable(prompts.get(row.trace_id, "")), [getattr(row, name) for name in signals]) for row in page
        ],
        may_upload=may_upload,
    )


def log_uploads(request: HttpRequest, project_id: int) -> HttpResponse:
    user, is_post = acting_user(request), request.method == "POST"
    project = access_project(user, project_id, *UPLOADER_ROLES if is_post else READER_ROLES)
    form = UploadForm(*(request.POST, request.FILES) if is_post else (), project=project)
    if form.is_valid():
        with refusals_shown_on(form):
            return redirect(intake.receive_logs(actor=user, project_id=project.pk, **form.cleaned_data))
    may_upload = holds_role(user, project.pk, *UPLOADER_ROLES)
    uploads = visible_log_uploads(user).filter(project=project).defer("problems").order_by("-upload__created_at")
    return Reader.of(request, project).page(
        "analytics/logs/uploads.html",
        "Upload logs" if may_upload else "Uploads",
        crumbs=_crumbs(project),
        project=project,
        form=form if may_upload else None,
        has_arms=project.arms.exists(),
        page=Paginator(uploads, UPLOADS_ON_A_PAGE).get_page(request.GET.get("page")),
    )


@require_safe
def log_upload(request: HttpRequest, upload_id: UUID) -> HttpResponse:
    user = acting_user(request)
    sent = access_log_upload(user, upload_id)
    if "HX-Request" in request.headers:
        is_done = sent.status != "waiting"
        return (
            HttpResponse(headers={"HX-Refresh": "true"})
            if is_done
            else render(request, "analytics/logs/progress.html", {"sent": sent})
        )
    return Reader.of(request, sent.project).page(
        "analytics/logs/upload.html",
        str(sent),
        crumbs=[*_crumbs(sent.project), ("Uploads", reverse("log_uploads", args=[sent.project_id]))],
        sent=sent,
        may_remove=may_remove(user, sent),
    )


@require_POST
def remove_logs(request: HttpRequest, upload_id: UUID) -> HttpResponse:
    count = intake.remove_logs(actor=acting_user(request), upload_id=upload_id)
    messages.success(request, f"Removed {counted(count, 'log')}.")
    return redirect("log_upload", upload_id)


def _view_of(request: HttpRequest, row: MinedTrace) -> TraceView:
    return TraceView(row.trace, reader=acting_user(request), url=reverse("log_part", args=[row.pk]), blind=False)


@require_safe
def log(request: HttpRequest, mined_id: int) -> HttpResponse:
    row = access_mined(acting_user(request), mined_id)
    context = {"row": row, "language": LANGUAGES.get(row.language)}
    if row.trace is None:
        values = [(signal, getattr(row, signal)) for signal in Signal]
        page = Reader.of(request, row.project).page
        return page("analytics/logs/signals_only.html", str(row), crumbs=_crumbs(row.project), values=values, **context)
    if row.run_id:  # its own page also names the task
        return redirect("trace", row.trace_id)
    shown = {"view": _view_of(request, row), "summary": summarise(row.trace), "panel": signals_panel(request, row)}
    return render(request, "analytics/logs/log.html", context | shown)


@require_safe
def log_part(request: HttpRequest, mined_id: int) -> HttpResponse:
    return serve(request, _view_of(request, access_mined(acting_user(request), mined_id)))


@require_POST
def correct_label(request: HttpRequest, mined_id: int) -> HttpResponse:
    """Answers with the panel as it now stands."""
    user, form = acting_user(request), LabelForm(request.POST)
    access_mined(user, mined_id, *UPLOADER_ROLES)
    if not form.is_valid():
        raise RuleError("Name a step and one of the five labels.")
    return HttpResponse(
        signals_panel(request, labels.correct_label(actor=user, mined_id=mined_id, **form.cleaned_data))
    )
