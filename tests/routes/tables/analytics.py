from analytics.models import Alert, Result
from analytics.results import share_results
from tests.analytics.rounds import closed_round, dropping
from tests.factories import make_round
from tests.qa.rounds import pool
from tests.routes.entries import MANAGERS, MARKER, SIGNED_IN, Route, Row

READERS = {"manager", "auditor", "client"}


def build(world):
    """A closed round whose alert is shared with the client."""
    round = make_round(world.project, anchor=True, reviewers=1, name=f"Trend {MARKER}")
    world.alerted = closed_round(round, pool(round, 6), dropping, prompt=f"Prompt {MARKER}")
    world.result = share_results(actor=world.users["manager"], round_id=round.pk)
    world.alert = world.alerted.alerts.get()


def of_round(world):
    return [world.alerted.pk]


def of_study(world):
    return [world.alerted.study_id]


def of_alert(world):
    return [world.alert.pk]


ROUTES = {
    "project_board": Route(READERS, lambda w: [w.project.pk]),
    "study_results": Route(READERS, of_study),
    "round_results": Route(READERS, of_round),
    "round_evidence": Route(READERS, of_round),
    "change_results": Route({"manager"}, of_round, "post"),
    "alert": Route(READERS, of_alert),
    "plan_study": Route(MANAGERS),
    "study_thresholds": Route({"manager"}, of_study),
    "api_round_results": Route(READERS, of_round),
    "api_share_results": Route({"manager"}, of_round, "post"),
    "api_unshare_results": Route({"manager"}, of_round, "post"),
    "api_study_results": Route(READERS, of_study),
    "api_project_board": Route(READERS, lambda w: [w.project.pk]),
    "api_alerts": Route(SIGNED_IN),
    "api_alert": Route(READERS, of_alert),
    "api_acknowledge_alert": Route({"manager"}, of_alert, "post"),
}

ROWS = {Result: Row(lambda w: w.result), Alert: Row(lambda w: w.alert)}
