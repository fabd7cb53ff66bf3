from django.urls import path

from traces import views

urlpatterns = [
    path("admin/read/<uuid:trace_id>/", views.trace, name="trace"),
    path("admin/read/<uuid:trace_id>/part/", views.trace_part, name="trace_part"),
]
