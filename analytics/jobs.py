from analytics import previews  # noqa: F401
from analytics.access import client_results
from analytics.alerts import share_alerts
from analytics.improvement import boards  # noqa: F401
from analytics.logs import jobs  # noqa: F401 (it registers its tasks)
from analytics.results import current_result
from analytics.shadow.runs import mined_counts
from core.events import subscribe
from scoring.panels import provide_mined_counts
from tasks.models import Round

provide_mined_counts(mined_counts)


@subscribe("round.closed")
def store_results(round_id: int) -> None:
    round = Round.objects.get(pk=round_id)
    if round.closed_at:  # unless it was reopened before this ran
        current_result(round)


@subscribe("round.released")
def tell_clients(round_id: int) -> None:
    round = Round.objects.get(pk=round_id)
    if round.status == Round.Status.RELEASED:
        current_result(round)
        if client_results([round]):  # unless the release was withdrawn before this ran
            share_alerts(round, actor=None)
