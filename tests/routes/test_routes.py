"""Every URL, tried by every role, with ids from one project. A URL that has no entry in `tables/` fails."""

import re
from importlib import import_module
from importlib.util import find_spec
from types import SimpleNamespace

import pytest
from django.apps import apps
from django.contrib import admin
from django.core.cache import cache
from django.db import transaction
from django.test import Client as Browser
from django.urls import URLResolver, get_resolver, reverse

from compliance.audit_search import DOWNLOADS, READS
from compliance.models import AuditEvent
from tests import factories
from tests.routes.entries import EVERYONE, MANAGERS, MARKER, OUTSIDERS, Route

_NAMES = [*(app.label for app in apps.get_app_configs()), "api", "improvement"]
_MODULES = [f"tests.routes.tables.{name}" for name in _NAMES]
TABLES = [import_module(name) for name in _MODULES if find_spec(name)]
ROWS = {model: row for table in TABLES for model, row in getattr(table, "ROWS", {}).items()}


def url_names(patterns, namespace=""):
    for pattern in patterns:
        if isinstance(pattern, URLResolver):
            yield from url_names(pattern.url_patterns, f"{pattern.namespace}:" if pattern.namespace else namespace)
        else:
            yield f"{namespace}{pattern.name or pattern.pattern}"


def admin_routes():
    for model, row in ROWS.items():
        page = admin.site.get_model_admin(model)
        prefix = f"admin:{page.route_prefix}"
        adders = (row.lists & MANAGERS) if hasattr(page, "create") else set()
        yield f"{prefix}_changelist", Route(row.lists)
        yield f"{prefix}_add", Route(adders)
        yield f"{prefix}_change", Route(row.sees, lambda world, row=row: [row.get(world).pk])
        for name in page.decisions:
            yield f"{prefix}_decide", Route(row.changes, lambda world, row=row, name=name: [row.get(world).pk, name])


ROUTES = [*(entry for table in TABLES for entry in getattr(table, "ROUTES", {}).items()), *admin_routes()]


@pytest.fixture(scope="module")
def world(django_db_setup, django_db_blocker):
    with django_db_blocker.unblock(), transaction.atomic():
        world = SimpleNamespace(users={})
        for table in TABLES:
            if hasattr(table, "build"):
                table.build(world)
        world.browsers = {role: factories.browser_for(user) for role, user in world.users.items()}
        world.scripts = {role: factories.api_for(user) for role, user in world.users.items()}
        yield world
        transaction.set_rollback(True)


def visit(world, role, method, path):
    """The response, and its status with a request to sign in read as 401. Whatever it changed is undone."""
    is_script = path.startswith("/api/")
    signed_in = (world.scripts if is_script else world.browsers).get(role)
    browser = Browser(**signed_in.defaults) if signed_in else Browser()
    browser.cookies.update(signed_in.cookies if signed_in else {})
    with transaction.atomic():
        response = getattr(browser, method)(path, **{"content_type": "application/json"} if is_script else {})
        if response.status_code == 302 and response.url.startswith(reverse("admin:login")):
            response = browser.get(response.url)
        transaction.set_rollback(True)
    asked_to_sign_in = response.status_code == 302 and response.url.startswith(f"{reverse('account_login')}?next=")
    return response, 401 if asked_to_sign_in else response.status_code


PUBLIC_FILES = {"portal_key", "api_schema"}


def hands_out_content(name, response):
    if response.status_code != 200 or name in PUBLIC_FILES:
        return False
    if "attachment" in response.headers.get("Content-Disposition", ""):
        return True
    return name in ("api_side", "api_steps") or re.search(rb"<trace-viewer|data-step=", response.getvalue())


@pytest.mark.slow
@pytest.mark.django_db
def test_every_page_that_hands_out_a_trace_or_a_file_is_audited(world):
    audited = {}
    for name, route in ROUTES:
        roles = route.allowed - {"anonymous"}
        if route.method != "get" or not roles or name.endswith(("_add", "_decide", "_changelist")):
            continue
        role, path = min(roles), reverse(name, args=route.args(world))
        reads = AuditEvent.objects.filter(READS | DOWNLOADS, actor=world.users[role])
        before = reads.count()
        cache.clear()
        response = (world.scripts if path.startswith("/api/") else world.browsers)[role].get(path)
        if hands_out_content(name, response):
            audited[name] = reads.count() > before

    assert len(audited) > 20
    assert [name for name in audited if not audited[name]] == []


def test_every_url_has_an_entry():
    assert set(url_names(get_resolver().url_patterns)) == {name for name, _ in ROUTES}


@pytest.mark.slow
@pytest.mark.django_db
@pytest.mark.parametrize(("name", "route"), ROUTES, ids=[name for name, _ in ROUTES])
def test_only_the_listed_roles_get_through(world, name, route):
    path = reverse(name, args=route.args(world))
    wrong = {}
    for role in sorted(EVERYONE):
        response, status = visit(world, role, route.method, path)
        if role in route.allowed:
            expected = {200, 201, 202, 204, 302, 400, 409, 415}  # an empty form may be refused, but not hidden
        elif role == "anonymous":
            expected = {401}
        else:
            expected = {404} if route.args(world) else {403, 404}  # a whole kind of page may be forbidden
        if status not in expected:
            wrong[role] = status
        if role not in route.allowed and route.method == "get" and visit(world, role, "post", path)[1] < 400:
            wrong[role] = "may post"
        if role in OUTSIDERS and not response.streaming and MARKER.encode() in response.content:
            wrong[role] = "sees another project's text"
    assert not wrong
