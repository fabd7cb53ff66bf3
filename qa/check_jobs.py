"""What follows each submit, and what the review queue holds."""

from compliance.models import User
from core.events import subscribe
from qa import exclusion, flags, peers, queue, queue_sources, rules, spot_checks
from qa.gold.results import record_result
from qa.gold.serving import gold_for, stock_round
from scoring.access import submitted_judgment
from tasks.models import Round, Task
from tasks.services.claims import gold_providers

gold_providers.append(gold_for)
for source in queue_sources.SOURCES:
    queue.add_source(source)


@subscribe("judgment.submitted")
def check_judgment(judgment_id: int) -> None:
    judgment = submitted_judgment(judgment_id)
    if judgment.task.purpose not in (Task.Purpose.WORK, Task.Purpose.GOLD) or not judgment.counts:
        return
    if judgment.revision == 1:
        flags.flag_judgment(judgment)
        if judgment.task.purpose == Task.Purpose.GOLD:
            record_result(judgment)
        else:
            rules.review_if_flagged(judgment.task.project_id, judgment.expert_id)
    spot_checks.follow_submit(judgment)


@subscribe("round.opened")
def prepare_checks(round_id: int) -> None:
    rules.set_up_checks(Round.objects.get(pk=round_id).project_id)
    stock_round(round_id)


@subscribe("round.reopened")
def catch_up(round_id: int, actor_id: int) -> None:
    exclusion.carry_out_waiting(actor=User.objects.get(pk=actor_id), round_id=round_id)
    stock_round(round_id)


@subscribe("gold.changed")
def stock_open_rounds(project_id: int) -> None:
    for round_id in Round.objects.filter(project=project_id, status=Round.Status.OPEN).values_list("pk", flat=True):
        stock_round(round_id)


@subscribe("gate.checked")
def compare_with_peers(round_id: int, **_: object) -> None:
    peers.keep_comparisons(round_id)


@subscribe("measures.changed")
def apply_rules(project_id: int, expert_id: int) -> None:
    rules.apply_rules(project_id, expert_id)
