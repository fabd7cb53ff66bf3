from datetime import timedelta
from unittest import mock

from django.conf import settings
from django.utils import timezone

from core.models import Job
from core.outbox import run_due_jobs
from jurybox.privacy import purging, retention

SECRET = "plum-harbour-lantern"  # of no shape that redaction knows
NAME = "Quillon Vantongeren"


def storage_in(folder):
    backend = "django.core.files.storage.FileSystemStorage"
    return settings.STORAGES | {"default": {"BACKEND": backend, "OPTIONS": {"location": folder}}}


def run_jobs():
    run_due_jobs()
    assert list(Job.objects.filter(queue="").exclude(error="").values_list("error", flat=True)) == []


def search(manager, project, secret=SECRET):
    purge = purging.start_search(actor=manager, project_id=project.pk, secret=secret)
    run_jobs()
    purge.refresh_from_db()
    return purge


def purge(manager, project, secret=SECRET, **choices):
    found = search(manager, project, secret)
    purging.confirm_purge(actor=manager, purge_id=found.pk, **choices)
    run_jobs()
    found.refresh_from_db()
    return found


def apply_rules_after(days):
    with mock.patch("jurybox.privacy.retention.timezone") as clock:
        clock.now.return_value = timezone.now() + timedelta(days=days)
        retention.apply_rules()
    run_jobs()
