"""Releases the finished rounds, and gives the client something to dispute and to ask for."""

from typing import Any

from django.core.files.storage import default_storage

from compliance.models import Role, User
from core.outbox import run_due_jobs
from jurybox.demo.world import Demo, start_project
from qa import gate
from qa.client_disputes import answer_dispute
from releases.models import Release
from releases.services import requests, signoff
from tasks.models import Round

WAIVER = "This round is too small for the usual limits. Read its figures with their intervals."


def release_rounds(demo: Demo, weekly: list[Round], compared: Round) -> None:
    """The last weekly round stays closed, for the person trying the demo to take through the gate and sign."""
    for round in weekly[:-1]:
        _release(demo, round)
    release = _release(demo, compared)
    _act_as_client(demo, release, weekly[-1])
    other = start_project(demo.manager, "Sample Robotics", "Firmware assistant")
    demo.add_member("Other client", "Jo Poplar", "other@example.com", Role.CLIENT, other)


def release_paths() -> list[str]:
    published = Release.objects.filter(status=Release.Status.PUBLISHED).order_by("-pk")
    return [default_storage.path(name) for name in published.values_list("archive__file", flat=True)]


def _release(demo: Demo, round: Round) -> Release:
    result = gate.latest_result(round)
    if result is None or not gate.is_current(result):
        result = gate.run_gate(actor=demo.manager, round_id=round.pk)
    if result.blocking_checks():
        gate.waive(actor=demo.manager, result_id=result.pk, reason=WAIVER)
    release = signoff.request_release(actor=demo.manager, round_id=round.pk)
    run_due_jobs()
    return release


def _act_as_client(demo: Demo, release: Release, last_weekly: Round) -> None:
    client = User.objects.get(email=demo.sign_ins["Client"])
    first, second = release.tasks.order_by("task")[:2]
    row: dict[str, Any] = {"actor": client, "release_id": release.pk}
    answered = requests.dispute_row(
        **row, task_id=first.task_id, about="task", reason="This task looks too easy for its grade."
    )
    answer = "The grade follows the checklist in the study's plan, and both arms had the same task."
    answer_dispute(actor=demo.manager, dispute_id=answered.pk, outcome="declined", answer=answer)
    reason = "We would have scored tool use differently here. Could someone read the traces again?"
    requests.dispute_row(**row, task_id=second.task_id, about="verdict", reason=reason)
    pin = requests.replaceable_pins(demo.project.pk).filter(round__study=last_weekly.study_id).get()
    details = "It reads the failing test before it edits."
    requests.ask_for_round(
        actor=client, study_id=last_weekly.study_id, arm_id=pin.arm_id, name="Orchard 2.0", details=details
    )
