from typing import Any

from django.contrib import admin
from django.contrib.auth.views import redirect_to_login
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import URLPattern, URLResolver, reverse

UNUSED_ROUTES = {"password_change", "password_change_done", "view_on_site", "autocomplete", "app_list"}


class AdminSite(admin.AdminSite):
    site_header = site_title = "Jurybox"
    index_title = "What needs you"
    index_template = "jurybox/admin_home.html"
    final_catch_all_view = False

    def register(self, model_or_iterable: Any, admin_class: Any = None, **options: Any) -> None:
        """Libraries register pages that know nothing of projects or services, so only ours are taken."""
        if hasattr(admin_class, "may_view"):
            super().register(model_or_iterable, admin_class, **options)

    def get_urls(self) -> list[URLPattern | URLResolver]:
        return [url for url in super().get_urls() if getattr(url, "name", None) not in UNUSED_ROUTES]

    def index(self, request: HttpRequest, extra_context: Any = None) -> Any:
        # The site is made before the models load.
        from compliance.access import acting_user, grants_read_once
        from jurybox.pages.admin_home import home_context

        with grants_read_once(user := acting_user(request)):
            return super().index(request, home_context(user))

    def login(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        """There is one way in, allauth's, so that its rate limits cannot be bypassed."""
        if not request.user.is_authenticated:
            return redirect_to_login(request.GET.get("next") or reverse("admin:index"))
        if not self.has_permission(request):
            raise Http404
        return redirect("admin:index")

    def logout(self, request: HttpRequest, extra_context: Any = None) -> Any:
        return redirect("account_logout")

    def get_app_list(self, request: HttpRequest, app_label: str | None = None) -> list[Any]:
        """The `admin_menu` tag takes the place of the list of apps, which Django would build for every page."""
        return []
