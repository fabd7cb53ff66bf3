from django.urls import path

from analytics.views import alerts, cross_check, planning, results, shadow

# Staff and clients share the addresses under /results/, so that a link can be passed between them.
urlpatterns = [
    path("results/projects/<int:project_id>/", results.project_board, name="project_board"),
    path("results/studies/<int:study_id>/", results.study_results, name="study_results"),
    path("results/rounds/<int:round_id>/", results.round_results, name="round_results"),
    path("results/rounds/<int:round_id>/evidence/", results.round_evidence, name="round_evidence"),
    path("results/rounds/<int:round_id>/change/", results.change_results, name="change_results"),
    path("results/rounds/<int:round_id>/runs/<int:run_id>/", shadow.shadow_run, name="shadow_run"),
    path("results/rounds/<int:round_id>/runs/<int:run_id>/part/", shadow.shadow_run_part, name="shadow_run_part"),
    path("results/projects/<int:project_id>/cross-check/", cross_check.project_cross_check, name="project_cross_check"),
    path("results/studies/<int:study_id>/cross-check/", cross_check.study_cross_check, name="study_cross_check"),
    path("results/alerts/<int:alert_id>/", alerts.alert, name="alert"),
    path("admin/planning/", planning.plan_study, name="plan_study"),
    path("admin/studies/<int:study_id>/thresholds/", planning.study_thresholds, name="study_thresholds"),
]
