from django.contrib import admin
from django.urls import URLPattern, URLResolver, include, path
from drf_spectacular.views import SpectacularJSONAPIView

from jurybox.navigation import home
from jurybox.pages import access
from jurybox.pages.api_docs import api_docs
from jurybox.pages.expert_home import expert_home
from jurybox.pages.round_board import round_board
from jurybox.pages.set_up import set_up
from jurybox.pages.shadow_test import set_up_shadow_test

handler400 = "jurybox.error_pages.bad_request"
handler403 = "jurybox.error_pages.forbidden"
handler404 = "jurybox.error_pages.not_found"
handler500 = "jurybox.error_pages.server_error"

api: list[URLPattern | URLResolver] = [
    path("schema/", SpectacularJSONAPIView.as_view(), name="api_schema"),
    path("docs/", api_docs, name="api_docs"),
    path("", include("jurybox.access.api")),
    path("", include("compliance.api")),
    path("", include("experts.api")),
    path("", include("tasks.api")),
    path("", include("scoring.api")),
    path("", include("qa.api")),
    path("", include("analytics.api")),
    path("", include("analytics.logs.api")),
    path("", include("analytics.improvement.api")),
    path("", include("releases.api")),
    path("", include("harness.api")),
]

# Each app spells out its own addresses under /expert/, /admin/ and /portal/.
urlpatterns = [
    path("api/v1/", include(api)),
    path("", home, name="home"),
    path("expert/", expert_home, name="expert_home"),
    path("admin/set-up/", set_up, name="set_up"),
    path("admin/set-up/shadow-test/", set_up_shadow_test, name="set_up_shadow_test"),
    path("admin/rounds/<int:round_id>/", round_board, name="round_board"),
    path("admin/projects/<int:project_id>/access/", access.access_review, name="access_review"),
    path("admin/projects/<int:project_id>/access.csv", access.access_review_csv, name="access_review_csv"),
    path("admin/people/<int:user_id>/offboard/", access.offboard, name="offboard"),
    path("", include("jurybox.privacy.views")),
    path("", include("compliance.urls")),
    path("", include("experts.urls")),
    path("", include("traces.urls")),
    path("", include("tasks.urls")),
    path("", include("scoring.urls")),
    path("", include("qa.urls")),
    path("", include("analytics.urls")),
    path("results/", include("analytics.logs.urls")),
    path("", include("analytics.improvement.views")),
    path("", include("releases.urls")),
    path("", include("harness.urls")),
    path("admin/", admin.site.urls),
]
