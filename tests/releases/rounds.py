"""Small rounds, taken through the gate and released by the real services."""

import io
import json
import zipfile

from core.outbox import run_due_jobs
from qa.gate import run_gate, waive
from releases.services import signoff
from tasks.services.closing import close_round
from tests import factories
from tests.qa.rounds import pool, review

WAIVER = "A pilot, too small for the usual limits."


def first_arm_wins(run, key):
    return 5 if run.arm_id == run.task.round.pinned_arms.first().arm_id else 2


def training_round(project, mode="gsb", **values):
    round = factories.make_round(project, mode, **values)
    for pin in round.pinned_arms.select_related("arm"):
        pin.arm.allows_training = True
        pin.arm.save()
    return round


def add_judged_task(round, experts, scores=first_arm_wins, *, answers=None, **values):
    task = factories.make_task(round, **{"rights": "training"} | values)
    run_due_jobs()
    for expert in experts:
        review(task, expert, scores, **answers or {})
    return task


def small_round(project, tasks=2, **values):
    round = training_round(project)
    experts = pool(round, 2)
    for _ in range(tasks):
        add_judged_task(round, experts, **values)
    return round


def pass_gate(round):
    """Close the round, and waive whatever so small a round cannot meet."""
    manager = factories.manager_of(round.project)
    close_round(actor=manager, round_id=round.pk, unfinished="drop")
    run_due_jobs()
    result = run_gate(actor=manager, round_id=round.pk)
    if result.blocking_checks():
        waive(actor=manager, result_id=result.pk, reason=WAIVER)
    round.refresh_from_db()


def sign(round, note=""):
    return signoff.request_release(actor=factories.manager_of(round.project), round_id=round.pk, note=note)


def released(round, note=""):
    pass_gate(round)
    release = sign(round, note)
    run_due_jobs()
    release.refresh_from_db()
    assert release.is_published, release.end_reason
    round.refresh_from_db()
    return release


def content_of(release):
    with release.archive.file.storage.open(release.archive.file.name) as file:
        return file.read()


def files_of(release):
    with zipfile.ZipFile(io.BytesIO(content_of(release))) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def rows_of(files, prefix):
    """The rows of every JSONL file whose path starts so."""
    paths = [path for path in sorted(files) if path.startswith(prefix) and path.endswith(".jsonl")]
    return [json.loads(line) for path in paths for line in files[path].splitlines()]
