from django.urls import path

from tasks.views import claims, imports, proposals, snapshots

urlpatterns = [
    path("expert/claim/", claims.claim, name="claim"),
    path("expert/assignments/<uuid:assignment_id>/skip/", claims.skip, name="skip_assignment"),
    path("expert/assignments/<uuid:assignment_id>/snapshot/", snapshots.for_expert, name="snapshot"),
    path("expert/rounds/<int:round_id>/propose/", proposals.propose, name="propose"),
    path("expert/tasks/<int:task_id>/", proposals.own_task, name="own_task"),
    path("expert/tasks/<int:task_id>/revise/", proposals.revise, name="revise_task"),
    path("admin/snapshots/<int:task_id>/", snapshots.for_manager, name="task_snapshot"),
    path("admin/rounds/<int:round_id>/add-task/", imports.add_task, name="add_task"),
    path("admin/rounds/<int:round_id>/import/", imports.import_tasks, name="import_tasks"),
    path("admin/imports/<uuid:import_id>/", imports.task_import, name="task_import"),
]
