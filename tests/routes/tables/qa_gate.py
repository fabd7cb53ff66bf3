"""The gate's part of `qa.py`."""

from qa.gate import run_gate
from tests.routes.entries import Route

READERS = {"manager", "auditor"}


def build_gate(world):
    world.gate_result = run_gate(actor=world.users["manager"], round_id=world.gold.source.round_id)


GATE_ROUTES = {
    "round_quality": Route(READERS, lambda w: [w.gate_result.round_id]),
    "run_gate": Route({"manager"}, lambda w: [w.gate_result.round_id], "post"),
    "open_gate_seats": Route({"manager"}, lambda w: [w.gate_result.pk], "post"),
    "waive_checks": Route({"manager"}, lambda w: [w.gate_result.pk]),
    "rule_on_task": Route(READERS, lambda w: [w.gold.source_id]),
    "gate_policy": Route(READERS, lambda w: [w.project.pk]),
}
