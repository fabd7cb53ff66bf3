"""Turns what the gate found about raters into flags for a manager to decide."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from django.db import transaction

from qa.flags import raise_flag
from qa.models import Flag
from qa.wording import interval_text
from tasks.models import Round

if TYPE_CHECKING:
    from qa.agreement.raters import RaterResult


@transaction.atomic
def raise_rater_flags(round: Round, raters: Sequence["RaterResult"], median: float | None) -> None:
    for rater in raters:
        for kind in rater.flags:
            evidence = _evidence(rater, kind, median)
            raise_flag(round=round, expert_id=rater.expert, kind=Flag.Kind(kind), evidence=evidence)


def _evidence(rater: "RaterResult", kind: str, median: float | None) -> str:
    if kind == Flag.Kind.CONSTANT:
        return f"Gave the same scores to all {rater.shared_items:,} runs that others judged too, where theirs varied."
    found = f"Correlates {interval_text(vars(rater.correlation))} with the others on {rater.shared_items:,} runs."
    return found if median is None else f"{found} The pool's median is {median:.2f}."
