"""Whether a gate result still holds, and waivers of the checks that it did not pass."""

from collections.abc import Collection

from django.db import transaction
from django.shortcuts import get_object_or_404

from compliance import audit
from compliance.models import User
from core.errors import RuleError
from core.validation import refuse_field, require_reason
from qa.gate import state
from qa.models import GateResult, Waiver
from qa.policy import policy_of
from tasks.access import access_round
from tasks.models import Round
from tasks.services.intake import storable


def latest_result(round: Round) -> GateResult | None:
    return round.gate_results.order_by("pk").last()


def is_current(result: GateResult) -> bool:
    """Whether the round's work, its reviews and the policy are exactly what the result saw."""
    round = Round.objects.get(pk=result.round_id)
    policy, reviews = policy_of(round.project_id), state.read_reviews(round)
    return result.digest == state.full_digest(round, policy, state.data_digest(round), reviews)


def current_result(round: Round) -> GateResult:
    result = latest_result(round)
    if result is None:
        raise RuleError("The gate has not checked this round. Run it on the round's quality page.", code="gate_missing")
    if not is_current(result):
        raise RuleError("The round or its policy changed since the gate ran. Run the gate again.", code="gate_stale")
    return result


def releasable_result(round: Round) -> GateResult:
    """The current result, if each of its checks passed or was waived. The caller has checked access."""
    result = current_result(round)
    if blocking := result.blocking_checks():
        titles = "; ".join(check["title"] for check in blocking)
        message = f"The gate refuses this round. Fix or waive these checks on its quality page: {titles}."
        raise RuleError(message, code="gate_refused")
    return result


def lock_result(actor: User, result_id: int) -> GateResult:
    """The result that a manager is acting on, with its round locked. It must be the latest."""
    result = get_object_or_404(GateResult, pk=result_id)
    result.round = access_round(actor, result.round_id, lock=True)
    if result.round.status == Round.Status.RELEASED:
        raise RuleError("This round is released. Reopen it first.")
    if result.round.gate_results.filter(pk__gt=result.pk).exists():
        raise RuleError("The gate has run again since. Look at its new result.", code="conflict")
    return result


@transaction.atomic
def waive(*, actor: User, result_id: int, reason: str, check_keys: Collection[str] | None = None) -> list[Waiver]:
    """Accept checks that did not pass: those named, or else all. The client reads the reason and who signed it."""
    result, reason = lock_result(actor, result_id), storable(require_reason(reason))
    current_result(result.round)
    if not result.figures["tasks"]["settled"]:
        raise RuleError("No task is settled, so there is nothing to release.")
    if state.counted_judgments(result.round).filter(expert__user=actor).exists():
        raise RuleError("You judged in this round, so another manager must sign its waivers.")
    blocking = [check["key"] for check in result.blocking_checks()]
    if not blocking:
        raise RuleError("Every check has passed or is waived already.", code="conflict")
    if check_keys is not None and not (check_keys and set(check_keys) <= set(blocking)):
        raise refuse_field("check_keys", "Choose among the checks that have not passed and are not yet waived.")
    keys = [key for key in blocking if check_keys is None or key in check_keys]
    audit.record("gate.waived", actor=actor, target=result.round, result=result.pk, checks=keys)
    return Waiver.objects.bulk_create(Waiver(result=result, check_key=k, reason=reason, signed_by=actor) for k in keys)
