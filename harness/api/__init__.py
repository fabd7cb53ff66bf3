from django.urls import URLPattern

from harness.api import curation, workflows

urlpatterns: list[URLPattern] = [
    *curation.urlpatterns,
    *workflows.urlpatterns,
]
