"""A project's workflows, a workflow's results, a run's stages and a stage's trace. Staff and clients share them."""

from typing import Any

from django.core.paginator import Paginator
from django.db.models import Count, Q
from django.http import FileResponse, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.urls import reverse
from django.views.decorators.http import require_safe

from analytics.views.layout import Reader
from compliance import audit
from compliance.access import READER_ROLES, access_project, acting_user
from compliance.models import Project, Role
from harness.models import RunStage, Workflow, WorkflowRun
from harness.queue import sandbox_problem
from harness.services.workflows.access import access_run, access_workflow, visible_workflows, with_results
from harness.services.workflows.reports import workflow_report
from harness.views.workflows.exhibits import workflow_exhibits
from harness.workflows.failures import FailureType
from harness.workflows.results import describe_run
from traces.summary import summarise
from traces.viewer import TraceView, serve

RUNS_ON_A_PAGE = 25


def stage_table(workflow: Workflow) -> list[dict[str, Any]]:
    """Each declared stage, with what the check found if it got that far."""
    scores = workflow.validation["reference_scores"] if workflow.validation else []
    found = {
        plan.name: {"floor": plan.floor, "reference": score} for plan, score in zip(workflow.plan, scores, strict=True)
    }
    return [stage | found.get(stage["name"], {}) for stage in workflow.stages]


def _list_crumb(project: Project) -> tuple[str, str]:
    return f"{project}: workflows", reverse("project_workflows", args=[project.pk])


@require_safe
def project_workflows(request: HttpRequest, project_id: int) -> HttpResponse:
    user = acting_user(request)
    reader = Reader.of(request, access_project(user, project_id, *READER_ROLES))
    finished = Count("runs", filter=Q(runs__status=WorkflowRun.Status.FINISHED))
    workflows = (
        visible_workflows(user).filter(project=project_id).annotate(finished=finished).order_by("name", "-version")
    )
    add = ("Add a workflow", f"{reverse('admin:harness_workflow_add')}?project={project_id}")
    title = _list_crumb(reader.project)[0]
    return reader.page("harness/workflows/list.html", title, workflows=workflows, buttons=[add] * reader.manages)


@require_safe
def workflow_results(request: HttpRequest, workflow_id: int) -> HttpResponse:
    workflow = access_workflow(acting_user(request), workflow_id)
    reader, plan = Reader.of(request, workflow.project), workflow.plan
    unended = workflow.runs.filter(status__in=WorkflowRun.UNENDED).count()
    if "progress" in request.GET:
        return _progress(request, workflow, unended)
    report = workflow_report(workflow)
    runs = with_results(workflow.runs.defer("command").order_by("-pk"))
    page = Paginator(runs, RUNS_ON_A_PAGE).get_page(request.GET.get("page"))
    buttons = [("Workflow", reverse("admin:harness_workflow_change", args=[workflow.pk]))] * reader.is_staff
    if reader.manages and workflow.status != Workflow.Status.UNUSABLE:
        buttons.insert(0, ("Run arms", reverse("admin:harness_workflow_decide", args=[workflow.pk, "run_arms"])))
    return reader.exhibits_page(
        "harness/workflows/results.html",
        f"{workflow}: results",
        workflow_exhibits(report),
        [],
        crumbs=[_list_crumb(workflow.project)],
        buttons=buttons,
        workflow=workflow,
        stages=stage_table(workflow),
        tally=report["runs"],
        unended=unended,
        page=page,
        runs=[(run, describe_run(plan, run.mode, run.results)) for run in page],
        sandbox_problem=sandbox_problem() if reader.is_staff and unended else None,
    )


def _progress(request: HttpRequest, workflow: Workflow, unended: int) -> HttpResponse:
    """The page asks for this while runs are under way, and is loaded afresh when the last one ends."""
    response = render(request, "harness/workflows/progress.html", {"workflow": workflow, "unended": unended})
    if not unended:
        response["HX-Refresh"] = "true"
    return response


@require_safe
def workflow_run(request: HttpRequest, run_id: int) -> HttpResponse:
    user = acting_user(request)
    run = access_run(user, run_id)
    reader, workflow = Reader.of(request, run.workflow.project), run.workflow
    figures = describe_run(workflow.plan, run.mode, run.results)
    stages = [
        result
        | {
            "row": row,
            "declared": declared,
            "failure": result["failure_type"] and FailureType(result["failure_type"]).label,
        }
        for result, row, declared in zip(figures["stages"], run.stages.all(), workflow.stages, strict=False)
    ]
    audit.record("workflow.run_viewed", actor=user, target=run)
    is_unended = run.status in WorkflowRun.UNENDED
    cancel = ("Cancel", reverse("admin:harness_workflowrun_decide", args=[run.pk, "cancel"]))
    return reader.page(
        "harness/workflows/run.html",
        str(run),
        crumbs=[_list_crumb(workflow.project), (str(workflow), workflow.get_absolute_url())],
        buttons=[cancel] * (reader.manages and is_unended),
        run=run,
        figures=figures,
        stages=stages,
        sandbox_problem=sandbox_problem() if reader.is_staff and is_unended else None,
    )


def _trace_view(request: HttpRequest, run_id: int, number: int) -> tuple[TraceView, RunStage]:
    user = acting_user(request)
    stage = get_object_or_404(access_run(user, run_id).stages.exclude(trace=None), number=number)
    url = reverse("workflow_trace_part", args=[run_id, number])
    return TraceView(stage.trace, reader=user, url=url, blind=False), stage


@require_safe
def stage_trace(request: HttpRequest, run_id: int, number: int) -> HttpResponse:
    view, stage = _trace_view(request, run_id, number)
    context = {
        "view": view,
        "stage": stage,
        "run": stage.run,
        "summary": view.trace and summarise(view.trace),
        "others": stage.run.stages.exclude(trace=None).values_list("number", "result"),
    }
    return render(request, "harness/workflows/trace.html", context)


@require_safe
def stage_trace_part(request: HttpRequest, run_id: int, number: int) -> HttpResponse:
    return serve(request, _trace_view(request, run_id, number)[0])


@require_safe
def stage_workspace(request: HttpRequest, run_id: int, number: int) -> FileResponse:
    """It is not redacted, and may hold the references of earlier stages, so only managers get it."""
    user = acting_user(request)
    stage = get_object_or_404(access_run(user, run_id, Role.MANAGER).stages.exclude(workspace=""), number=number)
    audit.record("workflow.workspace_downloaded", actor=user, target=stage.run, stage=number)
    name = f"run-{run_id}-{stage.result['name']}.tar.gz"
    return FileResponse(stage.workspace.open("rb"), as_attachment=True, filename=name)
