"""A gate result as a client may read it: plain data that names no expert."""

from typing import Any

from qa.gate.checks import counted
from qa.models import GateResult, Outcome
from qa.wording import RELIABLE_ALPHA, TENTATIVE_ALPHA


def report_of(result: GateResult) -> dict[str, Any]:
    """`status` is passed, waived or refused. A check's `waiver` is null, or has its reason, signer and time."""
    waivers = {
        waiver.check_key: {
            "reason": waiver.reason,
            "signed_by": str(waiver.signed_by),
            "signed_at": waiver.signed_at.isoformat(),
        }
        for waiver in result.waivers.select_related("signed_by")
    }
    shown = ("key", "title", "outcome", "summary", "requirement")
    return {
        "status": "refused" if result.blocking_checks() else "waived" if waivers else "passed",
        "descriptive_only": result.descriptive_only,
        "checked_at": result.created_at.isoformat(),
        "digest": result.digest,
        "method_version": result.method_version,
        "seed": result.seed,
        "policy": result.policy,
        "conventional_alpha": {"tentative": TENTATIVE_ALPHA, "reliable": RELIABLE_ALPHA},
        "checks": [
            {name: check[name] for name in shown}
            | {"outcome_label": Outcome(check["outcome"]).label, "waiver": waivers.get(check["key"])}
            for check in result.checks
        ],
        "disclosures": disclosures(result),
        "figures": result.figures,
    }


def disclosures(result: GateResult) -> list[str]:
    """What a reader should know before trusting the figures."""
    figures, notes = result.figures, []
    if result.descriptive_only:
        notes.append("Descriptive only: the policy asked for no level of agreement, so draw no statistical conclusion.")
    if by_manager := figures["verdicts"]["manager"]:
        notes.append(f"A manager settled {counted(by_manager, 'disputed task')}, as no uninvolved expert did.")
    if (excluded := figures["excluded"])["judgments"]:
        notes.append(
            f"Excluded after review: {counted(excluded['judgments'], 'judgment')} by "
            f"{counted(excluded['experts'], 'expert')}. Agreement among those who remain tends to run high."
        )
    if earlier := result.round.gate_results.filter(pk__lt=result.pk).count():
        notes.append(f"The gate gave {counted(earlier, 'earlier result')} for this round. Its intervals allow for one.")
    return notes
