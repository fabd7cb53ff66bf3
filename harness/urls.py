from django.urls import URLPattern, path

from harness.views.funnel import funnel_page
from harness.views.workflows import urls as workflows

urlpatterns: list[URLPattern] = [
    path("admin/curation/", funnel_page, name="curation_funnel"),
    *workflows.urlpatterns,
]
