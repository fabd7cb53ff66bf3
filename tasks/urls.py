from django.urls import path

from tasks.views import claims, imports, proposals, run_sheet, snapshots

RUN = "expert/assignments/<uuid:assignment_id>/runs/<int:position>"

urlpatterns = [
    path("expert/assignments/<uuid:assignment_id>/", run_sheet.assignment, name="assignment"),
    path("expert/assignments/<uuid:assignment_id>/arms/", run_sheet.reveal_arms, name="reveal_arms"),
    path(f"{RUN}/", run_sheet.preview, name="run_preview"),
    path(f"{RUN}/part/", run_sheet.preview_part, name="run_preview_part"),
    path(f"{RUN}/trace/", run_sheet.upload_trace, name="upload_trace"),
    path(f"{RUN}/choice/", run_sheet.choose_trace, name="choose_trace"),
    path(f"{RUN}/end/", run_sheet.end_run, name="end_run"),
    path(f"{RUN}/retry/", run_sheet.retry_run, name="retry_run"),
    path("expert/claim/", claims.claim, name="claim"),
    path("expert/assignments/<uuid:assignment_id>/skip/", claims.skip, name="skip_assignment"),
    path("expert/assignments/<uuid:assignment_id>/resume/", claims.resume, name="resume_assignment"),
    path("expert/assignments/<uuid:assignment_id>/snapshot/", snapshots.for_expert, name="snapshot"),
    path("expert/rounds/<int:round_id>/propose/", proposals.propose, name="propose"),
    path("expert/tasks/<int:task_id>/", proposals.own_task, name="own_task"),
    path("expert/tasks/<int:task_id>/revise/", proposals.revise, name="revise_task"),
    path("admin/snapshots/<int:task_id>/", snapshots.for_manager, name="task_snapshot"),
    path("admin/rounds/<int:round_id>/add-task/", imports.add_task, name="add_task"),
    path("admin/rounds/<int:round_id>/import/", imports.import_tasks, name="import_tasks"),
    path("admin/imports/<uuid:import_id>/", imports.task_import, name="task_import"),
]
