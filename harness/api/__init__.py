from django.urls import URLPattern

from harness.api import agents, benchmarks, curation, workflows

urlpatterns: list[URLPattern] = [
    *agents.urlpatterns,
    *benchmarks.urlpatterns,
    *curation.urlpatterns,
    *workflows.urlpatterns,
]
