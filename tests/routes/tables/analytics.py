from analytics.models import Alert, MinedTrace, ProjectLogs, Result
from analytics.results import share_results
from tests.analytics.rounds import closed_round, dropping
from tests.conversations import talk, upload
from tests.factories import make_expert, make_round, propose
from tests.judging import end_runs, judge
from tests.qa.rounds import pool
from tests.routes.entries import MANAGERS, MARKER, SIGNED_IN, Route, Row

READERS = {"manager", "auditor", "client"}


def build(world):
    """A closed round whose alert is shared with the client."""
    round = make_round(world.project, anchor=True, reviewers=1, name=f"Trend {MARKER}")
    world.alerted = closed_round(round, pool(round, 6), dropping, prompt=f"Prompt {MARKER}")
    world.result = share_results(actor=world.users["manager"], round_id=round.pk)
    world.alert = world.alerted.alerts.get()
    arm = world.project.arms.first().name
    world.log_upload = upload(world.project, talk("Fine", prompt=MARKER), world.users["client"], arm=arm)
    world.log = MinedTrace.objects.get(trace__upload=world.log_upload.pk)
    shadow = make_round(world.project, "gsb", is_shadow_test=True, review_percent=0, name=f"Shadow {MARKER}")
    owned = propose(make_expert(shadow), shadow).assignments.get()
    end_runs(owned)
    judge(owned)
    share_results(actor=world.users["manager"], round_id=shadow.pk)
    world.shadow_run = owned.runs.select_related("task").first()


def of_shadow_run(world):
    return [world.shadow_run.task.round_id, world.shadow_run.pk]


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
    "project_cross_check": Route(READERS, lambda w: [w.project.pk]),
    "study_cross_check": Route(READERS, of_study),
    "api_project_cross_check": Route(READERS, lambda w: [w.project.pk]),
    "api_study_cross_check": Route(READERS, of_study),
    "shadow_run": Route(READERS, of_shadow_run),
    "shadow_run_part": Route(READERS, of_shadow_run),
    "api_alerts": Route(SIGNED_IN),
    "api_alert": Route(READERS, of_alert),
    "api_acknowledge_alert": Route({"manager"}, of_alert, "post"),
}

ROWS = {Result: Row(lambda w: w.result), Alert: Row(lambda w: w.alert)}

UPLOADERS = {"manager", "client"}
ROUTES |= {
    **dict.fromkeys(["project_logs", "log_uploads"], Route(READERS, lambda w: [w.project.pk])),
    **dict.fromkeys(["log_upload", "api_log_upload"], Route(READERS, lambda w: [w.log_upload.pk])),
    **dict.fromkeys(["log", "log_part", "api_log"], Route(READERS, lambda w: [w.log.pk])),
    **dict.fromkeys(["correct_label", "api_log_labels"], Route(UPLOADERS, lambda w: [w.log.pk], "post")),
    "remove_logs": Route(UPLOADERS, lambda w: [w.log_upload.pk], "post"),
    "api_log_uploads": Route(UPLOADERS, lambda w: [w.project.pk], "post"),
    "api_logs": Route(SIGNED_IN),
}
ROWS[ProjectLogs] = Row(lambda w: w.project)
