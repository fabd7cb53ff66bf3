"""Admin pages that are not one model's list or form."""

from typing import Any

from django.contrib import admin
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render


def admin_page(request: HttpRequest, template: str, title: str, **context: Any) -> HttpResponse:
    """Render a template that extends `admin/page.html`. The view checks access first, through an `access_*` function.

    `crumbs` are (label, address) pairs that lead to the page, and `buttons` are such pairs beside its title.
    """
    return render(request, template, admin.site.each_context(request) | {"title": title} | context)
