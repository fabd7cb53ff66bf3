"""Managers and auditors see their projects' workflows, and clients those that were shared. Experts, none."""

from django.db.models import Prefetch, Q, QuerySet
from django.shortcuts import get_object_or_404

from compliance.access import STAFF_ROLES, visible_projects
from compliance.models import Role, User
from harness.models import RunStage, Workflow, WorkflowRun


def visible_workflows(user: User) -> QuerySet[Workflow]:
    as_staff = Q(project__in=visible_projects(user, *STAFF_ROLES))
    as_client = Q(project__in=visible_projects(user, Role.CLIENT), is_shared=True)
    return Workflow.objects.filter(as_staff | as_client).select_related("project")


def access_workflow(user: User, workflow_id: int, *roles: Role) -> Workflow:
    """For any reader, unless roles are named."""
    within = {"project__in": visible_projects(user, *roles)} if roles else {}
    return get_object_or_404(visible_workflows(user), pk=workflow_id, **within)


def with_results(runs: QuerySet[WorkflowRun]) -> QuerySet[WorkflowRun]:
    return runs.select_related("arm").prefetch_related(
        Prefetch("stages", RunStage.objects.only("run", "number", "result"))
    )


def access_run(user: User, run_id: int, *roles: Role) -> WorkflowRun:
    runs = WorkflowRun.objects.filter(workflow__in=visible_workflows(user)).select_related("workflow__project", "arm")
    within = {"workflow__project__in": visible_projects(user, *roles)} if roles else {}
    return get_object_or_404(runs, pk=run_id, **within)
