"""Running the gate, at once or in a job."""

import json
from dataclasses import asdict
from typing import Any

from celery import shared_task
from django.db import transaction
from django.db.models import QuerySet
from django.http import Http404

from compliance import audit
from compliance.models import User
from core.errors import RuleError
from core.events import publish
from core.models import Job
from core.outbox import enqueue
from qa.gate import checks, state
from qa.gate.findings import raise_rater_flags
from qa.gate.leaks import search_for_leaks
from qa.gate.results import latest_result
from qa.models import CheckRates, GateResult
from qa.policy import limits_of, policy_of
from qa.wording import alpha_reading
from tasks.access import access_round
from tasks.models import Round

SEED = 0  # fixed, so that running the gate again cannot roll a better interval


def _require_checkable(round: Round) -> Round:
    if round.status == Round.Status.DRAFT:
        raise RuleError("This round has not been opened, so there is nothing to check.")
    if round.status == Round.Status.RELEASED:
        raise RuleError("This round is released, and its gate result stands. Reopen it to check it again.")
    return round


def run_gate(*, actor: User, round_id: int) -> GateResult:
    """Check the round now. If nothing changed since the last result, that one is returned, with its waivers.

    The slow part holds no lock. Its digest is taken first, so work that arrives meanwhile makes the result stale.
    """
    from qa.agreement.analysis import analyse
    from qa.gate import estimates

    round = _require_checkable(access_round(actor, round_id))
    policy, data = policy_of(round.project_id), state.data_digest(round)
    analysis = analyse(round, SEED)
    raise_rater_flags(round, analysis.raters, analysis.figures["raters"]["median_correlation"])
    reviews, work, by_expert = state.read_reviews(round), state.count_work(round), state.judgments_by_expert(round)
    digest, mix = state.full_digest(round, policy, data, reviews), state.task_mix(round)
    search = search_for_leaks(round, SEED)

    study, agreement = round.study, analysis.figures["agreement"]
    design = estimates.Design(
        analysis.tasks_by_judgments, study.pool.count(), study.reviewers + 1, study.ARM_COUNT[study.mode]
    )
    rates = CheckRates.objects.filter(project=round.project_id).first() or CheckRates()
    made = [
        checks.coverage(policy, work["tasks"]),
        checks.reviewed_share(policy, work["tasks"]),
        *(estimates.agreement(policy, figure, design) for figure in agreement if figure["kind"] != "step_label"),
        estimates.gold(policy, reviews, rates.gold_percent),
        estimates.generosity(policy, analysis.figures["generosity"]),
        estimates.outliers(policy, analysis.raters, reviews, by_expert),
        checks.disputes(work["tasks"], reviews),
        checks.flags(policy, reviews),
        checks.expert_share(policy, by_expert),
        checks.task_mix(policy, mix),
        checks.redaction(search),
    ]
    figures = analysis.figures | work | {"judgments": by_expert.total(), "task_mix": mix}
    figures["agreement"] = [figure | {"reading": alpha_reading(figure)} for figure in agreement]
    leaks = [{"task": task_id, "places": places} for task_id, places in search.leaks.items()]
    result = GateResult(
        round=round,
        digest=digest,
        method_version=state.METHOD_VERSION,
        seed=SEED,
        policy=limits_of(policy),
        descriptive_only=policy.descriptive_only,
        checks=_plain([asdict(check) for check in made]),
        figures=_plain(figures),
        raters=_plain([asdict(rater) for rater in analysis.raters]),
        leads={"disputed": analysis.disputed, "leaks": leaks},
        run_by=actor,
    )
    return _store(result, actor)


def _plain(value: Any) -> Any:
    """As it will come back from the database."""
    return json.loads(json.dumps(value, allow_nan=False))


@transaction.atomic
def _store(result: GateResult, actor: User) -> GateResult:
    round = _require_checkable(access_round(actor, result.round_id, lock=True))
    last = latest_result(round)
    if last and (last.digest, last.checks) == (result.digest, result.checks):
        return last
    result.save()
    blocking = [check["key"] for check in result.blocking_checks()]
    audit.record("gate.checked", actor=actor, target=round, result=result.pk, digest=result.digest, blocking=blocking)
    publish("gate.checked", round_id=round.pk, result_id=result.pk)
    return result


@transaction.atomic
def request_gate(*, actor: User, round_id: int) -> None:
    """Run the gate in the background, unless a run is already waiting."""
    round = _require_checkable(access_round(actor, round_id, lock=True))
    if not is_running(round):
        enqueue(check_round, round_id=round.pk, user_id=actor.pk)
        audit.record("gate.requested", actor=actor, target=round)


def gate_jobs(round: Round) -> QuerySet[Job]:
    return Job.objects.filter(name=check_round.name, arguments__round_id=round.pk)


def is_running(round: Round) -> bool:
    return gate_jobs(round).filter(status=Job.Status.PENDING).exists()


def last_run_broke(round: Round) -> bool:
    """A job that breaks is tried again a few times, and keeps its error meanwhile."""
    broken = list(gate_jobs(round).filter(error__gt="").values_list("pk", flat=True))  # an index holds these few
    return bool(broken) and not gate_jobs(round).filter(pk__gt=max(broken)).exists()


@shared_task
def check_round(round_id: int, user_id: int) -> None:
    try:
        run_gate(actor=User.objects.get(pk=user_id), round_id=round_id)
    except (Http404, RuleError):
        return  # the manager lost their grant, or the round was released, while this waited
