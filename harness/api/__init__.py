from django.urls import URLPattern

from harness.api import curation

urlpatterns: list[URLPattern] = [
    *curation.urlpatterns,
]
