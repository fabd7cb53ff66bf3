from django.urls import path

from analytics.logs import views

urlpatterns = [
    path("projects/<int:project_id>/logs/", views.project_logs, name="project_logs"),
    path("projects/<int:project_id>/log-uploads/", views.log_uploads, name="log_uploads"),
    path("log-uploads/<uuid:upload_id>/", views.log_upload, name="log_upload"),
    path("log-uploads/<uuid:upload_id>/remove/", views.remove_logs, name="remove_logs"),
    path("logs/<int:mined_id>/", views.log, name="log"),
    path("logs/<int:mined_id>/part/", views.log_part, name="log_part"),
    path("logs/<int:mined_id>/label/", views.correct_label, name="correct_label"),
]
