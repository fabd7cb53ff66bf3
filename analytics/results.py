"""Working out, storing and sharing a round's results."""

import hashlib
import json
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from django.core.cache import cache
from django.db import transaction
from django.http import Http404
from django.utils import timezone

from analytics import alerts
from analytics.access import client_results, holds_role, latest_results, visible_results
from analytics.cuts import Cut
from analytics.design import METHOD_VERSION, SEED, Data, design_of, thresholds_of
from analytics.models import Look, Result, Series
from analytics.shadow.runs import run_rows
from compliance import audit
from compliance.access import STAFF_ROLES
from compliance.models import User
from core.errors import RuleError
from core.validation import save_valid
from scoring.models import Judgment
from tasks.access import access_round, access_study
from tasks.models import Round, SeatRole, Study, Task

if TYPE_CHECKING:
    from analytics.facts import Facts

CACHE_SECONDS = 3600
THRESHOLDS = ["false_alert_percent", "planned_rounds", "same_margin", "steady_margin", "bad_score"]


def cached(name: str, key: Any, compute: Callable[[], Any]) -> Any:
    digest = hashlib.sha256(json.dumps([METHOD_VERSION, key], default=str).encode()).hexdigest()
    return cache.get_or_set(f"analytics:{name}:{digest}", compute, CACHE_SECONDS)


def identity(result: Result) -> list[Any]:
    """What a cache key needs of a result. A preview has no id, so its judgments stand in."""
    return [result.pk, result.created_at] if result.pk else [result.round_id, result.judgment_ids, result.data]


def judgments_of(round: Round) -> list[int]:
    """Adjudicators are left out: they see only disputed tasks, and have read the other judgments."""
    judgments = Judgment.objects.counted().filter(task__round=round, task__purpose=Task.Purpose.WORK)
    judgments = judgments.exclude(task__station__in=Task.ENDED).exclude(role=SeatRole.ADJUDICATOR)
    return list(judgments.order_by("pk").values_list("pk", flat=True))


def facts_of(result: Result) -> "Facts":
    from analytics.facts import load_facts

    return load_facts(result.round_id, result.judgment_ids)


def _last_look(round: Round) -> Look | None:
    return round.looks.filter(closed_at__gte=round.closed_at).order_by("pk").last() if round.closed_at else None


def _design(round: Round, judgment_ids: list[int]) -> Data:
    """A shadow test's runs go with its design, so that a cut or a reader needs nothing but the stored result."""
    shadow = {"runs": run_rows(round.pk, judgment_ids)} if round.study.is_shadow_test else None
    return design_of(round) | {"shadow": shadow}


def _work_out(round: Round, design: Data, facts: "Facts", look: Look | None) -> Result:
    from analytics.figures import round_figures, scores

    same_rubric = Result.objects.filter(round__study=round.study_id, round__rubric_pin__version=design["rubric"]["id"])
    earlier = [facts_of(result) for result in latest_results(same_rubric.filter(round__number__lt=round.number))]
    offsets = scores.fit_offsets(design, [*earlier, facts])
    return Result(
        round=round,
        method_version=METHOD_VERSION,
        seed=SEED,
        data=round_figures(design, facts, offsets, look.data if look else None),
        judgment_ids=facts.judgments.tolist(),
        severity={"offsets": offsets, "raters": scores.raters_of(facts)},
    )


def preview(round: Round) -> Result:
    """The figures as they stand, neither stored nor tested for a regression."""
    from analytics.facts import load_facts

    ids = judgments_of(round)
    design = _design(round, ids)
    result = cached("preview", [design, ids], lambda: _work_out(round, design, load_facts(round.pk, ids), None))
    result.round = round
    return result


def shown_result(user: User, round: Round) -> Result | None:
    """Staff see an open round as it stands, and None for a draft. A client gets 404 until it is shared or released."""
    stored = next(iter(visible_results(user, [round])), None)
    if not holds_role(user, round.project_id, *STAFF_ROLES):
        if stored is None:
            raise Http404
        return stored
    if round.status == Round.Status.DRAFT:
        return None
    if stored and round.closed_at and stored.created_at >= round.closed_at:
        return stored
    is_current = stored and stored.data["regression"] is None and not is_stale(stored)
    return stored if is_current else preview(round)


def is_stale(result: Result) -> bool:
    """Whether judgments were added, revised or excluded since, or runs mined anew. A released round's results stand."""
    if result.round.status == Round.Status.RELEASED:
        return False
    ids, shadow = judgments_of(result.round), result.data["shadow"]
    return result.judgment_ids != ids or bool(shadow and shadow["runs"] != run_rows(result.round_id, ids))


@transaction.atomic
def current_result(round: Round, *, actor: User | None = None) -> Result:
    """Safe to repeat. The first call after a round closes also makes its one test for a regression."""
    round = Round.objects.select_for_update(of=["self"], no_key=True).select_related("study").get(pk=round.pk)
    if round.status == Round.Status.DRAFT:
        raise RuleError("This round has not opened, so it has no results.")
    last, look = round.results.order_by("pk").last(), _last_look(round)
    needs_look = round.closed_at is not None and look is None
    if last and not needs_look and not is_stale(last) and last.data["regression"] == (look and look.data):
        return last
    # Only now, so that a release's build does without pandas and SciPy.
    from analytics.facts import load_facts
    from analytics.looks import take_look

    ids = judgments_of(round)
    design, facts = _design(round, ids), load_facts(round.pk, ids)
    if needs_look:
        Study.objects.select_for_update(no_key=True).only("pk").get(pk=round.study_id)  # looks are numbered in turn
        look = take_look(round, design, facts)
        alerts.raise_alerts(look, design)
    result = _work_out(round, design, facts, look)
    result.save()
    audit.record("results.stored", actor=actor, target=round, result=result.pk, method=METHOD_VERSION, seed=SEED)
    return result


def cut_data(result: Result, cut: Cut | None) -> Data:
    """The result's figures over some of its tasks. A cut explores, so it carries no test for a regression."""
    if cut is None:
        return result.data
    from analytics.figures import round_figures

    return cached(
        "cut",
        [identity(result), str(cut)],
        lambda: round_figures(result.data, facts_of(result).cut(cut), result.severity["offsets"], None),
    )


def refresh_results(*, actor: User, round_id: int) -> Result:
    return current_result(access_round(actor, round_id), actor=actor)


@transaction.atomic
def share_results(*, actor: User, round_id: int) -> Result:
    """Let the project's clients see the figures as they stand now, and the round's alerts, marked as provisional."""
    round = access_round(actor, round_id, lock=True)
    if round.status == Round.Status.RELEASED:
        raise RuleError("This round is released, so it has no provisional results to share.")
    result = current_result(round, actor=actor)
    if not result.judgment_ids:
        raise RuleError("This round has no judgments yet, so there is nothing to share.")
    if result.shared_at is None:
        result.shared_at, result.shared_by = timezone.now(), actor
        result.save(update_fields=["shared_at", "shared_by"])
        audit.record("results.shared", actor=actor, target=round, result=result.pk)
    alerts.share_alerts(round, actor=actor)
    return result


@transaction.atomic
def stop_sharing(*, actor: User, round_id: int) -> None:
    """What was released stays visible."""
    round = access_round(actor, round_id, lock=True)
    if round.results.exclude(shared_at=None).update(shared_at=None, shared_by=None):
        audit.record("results.unshared", actor=actor, target=round)
    if not client_results([round]):
        round.alerts.update(shared_at=None)
    elif round.status != Round.Status.RELEASED:
        round.alerts.filter(raised_at__gt=round.released_at).update(shared_at=None)


def withdraw_results(round: Round) -> None:
    """For `releases`, when it withdraws a round's latest release: clients lose its results, evidence and alerts."""
    round.results.update(withdrawn_at=timezone.now(), shared_at=None, shared_by=None)
    round.alerts.update(shared_at=None)


@transaction.atomic
def set_thresholds(*, actor: User, study_id: int, new_series: bool = False, **values: Any) -> None:
    """Stored results keep the thresholds that they were worked out with."""
    study = access_study(actor, study_id)
    Study.objects.select_for_update(no_key=True).only("pk").get(pk=study.pk)
    changed = save_valid(thresholds_of(study), THRESHOLDS, **values)
    if new_series:
        Series.objects.filter(study=study, ended_at=None).update(ended_at=timezone.now())
    details = {name: values[name] for name in changed}
    audit.record("study.thresholds_set", actor=actor, target=study, new_series=new_series, **details)
