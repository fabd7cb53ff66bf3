from django.urls import URLPattern, path

from harness.views.funnel import funnel_page

urlpatterns: list[URLPattern] = [
    path("admin/curation/", funnel_page, name="curation_funnel"),
]
