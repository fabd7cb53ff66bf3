"""Davidson's model (1970), which predicts ties. Its strengths are on a wider scale than Bradley-Terry's."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse, special

from stats.battles import Derivatives, maximise, scale_rows, tally_battles
from stats.bradley_terry import strength_intervals
from stats.inputs import Floats, Values
from stats.intervals import Interval, t_interval


@dataclass(frozen=True)
class Davidson:
    """Win, loss and tie are as `p`, `q` and `nu * sqrt(p * q)`, with `p = exp(strength)`. Empty with a `reason`."""

    strengths: dict[Any, Interval]
    nu: Interval
    battles: int
    reason: str | None = None


def davidson(
    first: Values, second: Values, outcomes: Values, *, clusters: Values | None = None, confidence: float = 0.95
) -> Davidson:
    """Maximum likelihood, with sandwich intervals."""
    tally = tally_battles(first, second, outcomes, clusters)
    battles, size, tied = int(tally.counts.sum()), len(tally.arms), tally.outcomes == 0

    def undefined(reason: str) -> Davidson:
        return Davidson({}, Interval(tally.units, reason=reason), battles, reason)

    if tied.all() or not tied.any():
        return undefined("the model needs both ties and wins")
    if len(tally.components("strong")) > 1:
        return undefined("the strengths have no finite estimate")
    half_lead = sparse.hstack([tally.design() / 2, np.zeros((len(tied), 1))], format="csr")
    tie_term = sparse.hstack([sparse.csr_array((len(tied), size)), np.ones((len(tied), 1))], format="csr")

    def derivatives(parameters: Floats) -> Derivatives:
        lead, log_nu = half_lead @ parameters, tie_term @ parameters
        logits = np.stack([lead, -lead, log_nu])
        normaliser = special.logsumexp(logits, axis=0)
        win, loss, tie = np.exp(logits - normaliser)
        edge = win - loss
        crossed = half_lead.T @ scale_rows(tie_term, -tally.counts * edge * tie)
        information = (
            half_lead.T @ scale_rows(half_lead, tally.counts * (win + loss - edge**2))
            + tie_term.T @ scale_rows(tie_term, tally.counts * tie * (1 - tie))
            + crossed
            + crossed.T
        )
        gradients = scale_rows(half_lead, tally.outcomes - edge) + scale_rows(tie_term, tied - tie)
        likelihood = tally.counts @ (tally.outcomes * lead + tied * log_nu - normaliser)
        return float(likelihood), gradients, information.toarray()

    if (fit := maximise(derivatives, tally.counts, size + 1, size)) is None:
        return undefined("the strengths have no finite estimate")
    covariance = fit.covariance(tally)
    unit = "battle" if clusters is None else "cluster"
    logged = t_interval(fit.parameters[-1], math.sqrt(max(covariance[-1, -1], 0)), tally.units, confidence, unit)
    estimate, low, high = (None if log is None else math.exp(log) for log in (logged.estimate, logged.low, logged.high))
    nu = Interval(logged.n, estimate, low, high, reason=logged.reason)
    return Davidson(strength_intervals(tally, fit, covariance, confidence), nu, battles)
