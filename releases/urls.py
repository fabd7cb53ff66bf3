from django.urls import path

from releases.views import browsing, portal, releases, signoff

PROJECT = "portal/projects/<int:project_id>"
RELEASE = "portal/releases/<int:release_id>"

urlpatterns = [
    path("admin/rounds/<int:round_id>/release/", signoff.round_release, name="round_release"),
    path("admin/releases/<int:release_id>/sign/", signoff.countersign, name="countersign_release"),
    path("portal/", portal.home, name="portal"),
    path(f"{PROJECT}/requests/", portal.requests, name="portal_requests"),
    path(f"{PROJECT}/disputes/", portal.disputes, name="portal_disputes"),
    path(f"{PROJECT}/releases/", releases.project_releases, name="portal_releases"),
    path(f"{PROJECT}/quarters/<slug:quarter>/", releases.quarter, name="portal_quarter"),
    path(f"{PROJECT}/quarters/<slug:quarter>/download/", releases.download_quarter, name="download_quarter"),
    path(f"{RELEASE}/", releases.release, name="portal_release"),
    path(f"{RELEASE}/report/", releases.report, name="portal_report"),
    path(f"{RELEASE}/download/", releases.download, name="download_release"),
    path(f"{RELEASE}/key/", releases.public_key, name="portal_key"),
    path(f"{RELEASE}/tasks/", browsing.tasks, name="portal_tasks"),
    path(f"{RELEASE}/tasks/<int:task_id>/", browsing.task, name="portal_task"),
    path(f"{RELEASE}/tasks/<int:task_id>/runs/<int:run_id>/", browsing.trace, name="portal_trace"),
]
