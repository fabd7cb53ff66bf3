from django.urls import path

from scoring import views

urlpatterns = [
    path("expert/assignments/<uuid:assignment_id>/judge/", views.workbench, name="workbench"),
    path("expert/assignments/<uuid:assignment_id>/judge/draft/", views.draft, name="workbench_draft"),
    path("expert/assignments/<uuid:assignment_id>/judge/submit/", views.submit, name="workbench_submit"),
    path("expert/assignments/<uuid:assignment_id>/judge/traces/<str:side>/", views.trace, name="workbench_trace"),
]
