from django.urls import path

from harness.views.workflows import pages

STAGE = "results/workflow-runs/<int:run_id>/stages/<int:number>"

urlpatterns = [
    path("results/projects/<int:project_id>/workflows/", pages.project_workflows, name="project_workflows"),
    path("results/workflows/<int:workflow_id>/", pages.workflow_results, name="workflow_results"),
    path("results/workflow-runs/<int:run_id>/", pages.workflow_run, name="workflow_run"),
    path(f"{STAGE}/trace/", pages.stage_trace, name="workflow_trace"),
    path(f"{STAGE}/trace/part/", pages.stage_trace_part, name="workflow_trace_part"),
    path(f"{STAGE}/workspace/", pages.stage_workspace, name="workflow_workspace"),
]
