from django.urls import path

from scoring import views
from scoring.admin import judgments, rubric_editor, rubrics
from scoring.moving_in import views as moving_in

urlpatterns = [
    path("expert/assignments/<uuid:assignment_id>/judge/", views.workbench, name="workbench"),
    path("expert/assignments/<uuid:assignment_id>/judge/draft/", views.draft, name="workbench_draft"),
    path("expert/assignments/<uuid:assignment_id>/judge/submit/", views.submit, name="workbench_submit"),
    path("expert/assignments/<uuid:assignment_id>/judge/traces/<str:side>/", views.trace, name="workbench_trace"),
    path("admin/rubrics/<int:rubric_id>/edit/", rubric_editor.edit, name="edit_rubric"),
    path("admin/rubrics/preview/", rubric_editor.preview, name="preview_rubric"),
    path("admin/studies/<int:study_id>/rubric/", rubrics.study_rubric, name="study_rubric"),
    path("admin/rounds/import/", moving_in.import_ratings, name="import_ratings"),
    path("admin/rounds/import/<uuid:import_id>/", moving_in.rating_import, name="rating_import"),
    path("admin/judgments/<int:judgment_id>/traces/<str:side>/", judgments.trace, name="judgment_trace"),
]
