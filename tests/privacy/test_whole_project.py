"""The route tables' project has a row of nearly every kind. A marker goes into each declared field."""

import json

import pytest
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db import IntegrityError, models
from django.urls import reverse
from django.utils import timezone

from compliance.models import IdempotencyKey
from core import frozen
from core.mail import deliver_mail
from core.outbox import enqueue
from harness.models import Attempt
from jurybox.privacy import erasure, inventory, retention
from tasks.services.closing import close_round
from tests.privacy.everywhere import places_of
from tests.privacy.story import SECRET, apply_rules_after, purge, run_jobs
from tests.routes import test_routes
from tests.routes.test_routes import ROUTES, visit

pytestmark = [pytest.mark.slow, pytest.mark.django_db]
world = test_routes.world
GONE = ["api_benchmark_export", "portal_quarter", "task_snapshot", "workflow_workspace"]


def _with_marker(entry, field, value):
    if isinstance(field, models.FileField):
        return value if entry.label == "releases.Archive" else default_storage.save("planted", ContentFile(SECRET))
    if isinstance(field, models.BinaryField):
        return SECRET.encode()
    if isinstance(field, models.JSONField):
        keys = dict.fromkeys(entry.only_under.get(field.name, "planted").split()[:1], SECRET)
        if isinstance(value, dict):
            return value | keys
        return [item | keys if isinstance(item, dict) else SECRET for item in value] if value else value
    return f"{SECRET} {value}"[: field.max_length]


def plant(entry, rows, names):
    for row in rows.values("pk", *names)[:2]:
        for name in names:
            value = _with_marker(entry, entry.model._meta.get_field(name), row[name])
            try:
                with frozen.blanking():
                    entry.rows(pk=row["pk"]).update(**{name: value})
            except IntegrityError as refusal:  # such as a reason for voiding a run that is not void
                assert frozen.REFUSAL not in str(refusal)


def pages(world):
    for name, route in ROUTES:
        if route.method == "get" and "manager" in route.allowed and route.args(world):
            yield name, reverse(name, args=route.args(world))


def test_a_purge_reaches_every_declared_field(world):
    for entry in inventory.TABLE:
        if entry.project:
            plant(entry, entry.of_project(world.project.pk), f"{entry.content} {entry.kept}".split())
    manager = world.users["manager"]
    enqueue(deliver_mail, to=manager.email, subject="News", body=SECRET)
    IdempotencyKey.objects.create(user=manager, key="once", status=201, body=json.dumps({"title": SECRET}))
    assert len(places_of(SECRET)) > 100

    purge(manager, world.project)

    assert places_of(SECRET) == set()


def test_an_erasure_reaches_every_declared_field(world):
    for entry in inventory.TABLE:
        if entry.personal and entry.label != "compliance.User":
            plant(entry, entry.rows(**{entry.person: world.expert.user_id}), entry.personal.split())
    assert len(places_of(SECRET)) > 12

    erasure.erase_expert(actor=world.users["manager"], expert_id=world.expert.pk)
    run_jobs()

    assert places_of(SECRET) == set()


def test_retention_reaches_every_declared_field_and_every_page_still_opens(world, monkeypatch):
    manager, paths = world.users["manager"], dict(pages(world))
    for round in world.project.rounds.filter(status="open"):
        close_round(actor=manager, round_id=round.pk, unfinished="drop")
    run_jobs()
    Attempt.objects.update(finished_at=timezone.now())
    world.project.workflows.get().runs.update(ended_at=timezone.now())
    for entry in inventory.TABLE:
        if entry.content:
            plant(entry, entry.of_project(world.project.pk), entry.content.split())
    assert len(places_of(SECRET)) > 70
    retention.set_rule(actor=manager, project_id=world.project.pk, days=1)

    apply_rules_after(3)

    assert places_of(SECRET) == set()
    monkeypatch.setattr("core.charts._render", lambda *_: "")
    statuses = {name: visit(world, "manager", "get", path)[1] for name, path in paths.items()}
    assert sorted(name for name, status in statuses.items() if status == 404 or status >= 500) == GONE
