import copy
import io
import shutil
import zipfile
from types import SimpleNamespace
from unittest import mock

import pytest
from django.db import transaction
from django.test import override_settings

from compliance.models import Role
from core.outbox import run_due_jobs
from qa.gold.authoring import promote_task
from releases.services import bundles
from tasks.services import snapshots
from tests import factories
from tests.privacy.story import NAME, SECRET, storage_in
from tests.qa.rounds import review
from tests.releases.rounds import first_arm_wins, released, small_round, training_round


def _snapshot():
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("config.py", f"connect({SECRET!r})")
    return file


def _tell_story():
    """A released task whose prompt, traces, code and reasons hold a secret and a name, with a gold copy of it."""
    manager = factories.make_manager()
    project = factories.make_project(manager)
    client, round = factories.make_member(project, Role.CLIENT), training_round(project)
    expert = factories.make_expert(round, name=NAME, background="At Zebrafish Ltd.", years_of_experience=8)
    steps = factories.six_steps(prompt=f"Log in with {SECRET}.", answer=f"Thanks, {NAME.split()[0]}.")
    steps[2].tool.output, steps[2].tool.arguments = f"/srv/{NAME}: {SECRET}", {"env": {SECRET: SECRET}}
    with mock.patch("tests.factories.six_steps", return_value=steps):
        task = factories.make_task(round, prompt=f"Log in with {SECRET}.", rights="training")
    snapshots.attach_snapshot(actor=manager, task_id=task.pk, snapshot=_snapshot())
    run_due_jobs()
    for judge in (expert, factories.make_expert(round)):
        review(task, judge, first_arm_wins, reason=f"It printed {SECRET} to the log, as {NAME} saw in step three.")
    promote_task(actor=manager, task_id=task.pk)
    release, clean = released(round), released(small_round(project, tasks=1))
    later = training_round(project)
    bundles.request_bundle(actor=client, project_id=project.pk, quarter=bundles.quarter_of(release))
    run_due_jobs()
    assert later.tasks.filter(source=task).exists()
    return SimpleNamespace(
        manager=manager,
        project=project,
        client=client,
        expert=expert,
        task=task,
        release=release,
        clean=clean,
        later=later,
    )


@pytest.fixture(scope="module")
def _story(django_db_setup, django_db_blocker, tmp_path_factory):
    folder = tmp_path_factory.mktemp("files")
    with django_db_blocker.unblock(), transaction.atomic(), mock.patch("core.charts._render", return_value=""):
        with override_settings(STORAGES=storage_in(folder), HAS_MAIL_SERVER=True):
            story = _tell_story()
        yield story, folder
        transaction.set_rollback(True)


@pytest.fixture
def story(_story, db, settings, tmp_path):
    """Each test has its own copy of the files, since removing one cannot be rolled back."""
    settings.STORAGES = storage_in(shutil.copytree(_story[1], tmp_path / "files"))
    return copy.deepcopy(_story[0])
