from tests.routes.entries import Route, Row
from traces.models import Trace


def trace(world):
    return world.task.runs.first().trace


ROUTES = {
    "trace": Route({"manager", "auditor"}, lambda world: [trace(world).pk]),
    "trace_part": Route({"manager", "auditor"}, lambda world: [trace(world).pk]),
}
ROWS = {Trace: Row(trace)}


def _run(world):
    return [world.ownership.pk, 1]


# The owner's run sheet, where traces come in.
ROUTES |= {
    "assignment": Route({"expert"}, lambda world: [world.ownership.pk]),
    "reveal_arms": Route({"expert"}, lambda world: [world.ownership.pk], "post"),
    "api_own_runs": Route({"expert"}, lambda world: [world.ownership.pk]),
    **dict.fromkeys(["run_preview", "run_preview_part", "api_own_run"], Route({"expert"}, _run)),
    **dict.fromkeys(
        ["upload_trace", "choose_trace", "end_run", "retry_run", "api_retry_run"], Route({"expert"}, _run, "post")
    ),
}
