from django.urls import URLPattern, path

from harness.views import benchmarks
from harness.views.funnel import funnel_page
from harness.views.workflows import urls as workflows

urlpatterns: list[URLPattern] = [
    *benchmarks.urlpatterns,
    path("admin/curation/", funnel_page, name="curation_funnel"),
    *workflows.urlpatterns,
]
