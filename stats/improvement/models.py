"""Cross-fitted ridge logistic models of who gets which arm, and of the outcome under each arm.

Each fold is predicted by a model that never saw its users (Chernozhukov et al. 2018).
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import linalg, special

from stats.improvement.sessions import FOLDS, Sample
from stats.inputs import Codes, Floats

SLOPE_PENALTY = 5.0
INTERCEPT_PENALTY = 0.1
MOST_TRAINING_SESSIONS = 10_000
"""A few dozen coefficients gain nothing from more. Every session is still predicted and counted."""

_MOST_STEPS, _TOLERANCE = 100, 1e-5


class Fit(NamedTuple):
    coefficients: Floats  # a row for each class
    inverse_hessian: Floats | None = None


def arm_probabilities(sample: Sample) -> Floats:
    """For each arm, each session's chance of getting it: as stored at the draw, or else as modelled."""
    if sample.probabilities is not None:
        return sample.probabilities
    return _cross_fit(sample.features, sample.took.astype(float), sample.folds, np.ones(len(sample.arms), bool))


def expected_outcomes(sample: Sample, outcomes: Floats) -> Floats:
    """For each arm, the outcome that each session would be expected to have had with it."""
    targets = np.array([outcomes, 1 - outcomes])
    return np.array([_cross_fit(sample.features, targets, sample.folds, took)[0] for took in sample.took])


def _cross_fit(features: Floats, targets: Floats, folds: Codes, teaches: NDArray[np.bool_]) -> Floats:
    design = np.vstack([np.ones(len(folds)), features]).T.copy()
    predicted, fit = np.empty(targets.shape), Fit(np.zeros((len(targets), design.shape[1])))
    for fold in range(FOLDS):
        held_out = folds == fold
        training = np.flatnonzero(teaches & ~held_out)
        if len(training) > MOST_TRAINING_SESSIONS:
            training = np.random.default_rng(fold).choice(training, MOST_TRAINING_SESSIONS, replace=False)
        # The last fold's fit only saves steps: the penalised likelihood has one maximum.
        fit = fit_logistic(design[training], targets.take(training, axis=1), fit)
        predicted[:, held_out] = special.softmax(fit.coefficients @ design[held_out].T, axis=0)
    return predicted


def fit_logistic(design: Floats, targets: Floats, start: Fit) -> Fit:
    """Multinomial ridge regression by damped Newton steps. The first column of `design` is the intercept's.

    `targets` has a row for each class and may hold fractions. The Hessian is most of the cost, so an old one is kept
    for as long as it converges quickly.
    """
    penalty = np.array([INTERCEPT_PENALTY, *[SLOPE_PENALTY] * (design.shape[1] - 1)])

    def assess(coefficients: Floats) -> tuple[float, Floats]:
        scores = coefficients @ design.T
        scores -= scores.max(axis=0)
        odds = np.exp(scores)
        totals = odds.sum(axis=0)
        loss = np.log(totals).sum() - np.vdot(targets, scores) + (penalty * coefficients**2).sum() / 2
        return loss, odds / totals

    (coefficients, inverse), last_gain = start, np.inf
    loss, chances = assess(coefficients)
    for _ in range(_MOST_STEPS):
        gradient = ((chances - targets) @ design + penalty * coefficients).ravel()
        if inverse is None or gradient @ inverse @ gradient > last_gain / 3:
            inverse = np.asarray(np.linalg.inv(_hessian(design, chances, penalty)), dtype=float)
        step = (inverse @ gradient).reshape(coefficients.shape)
        if (last_gain := gradient @ step.ravel()) < _TOLERANCE:
            break
        while (tried := assess(coefficients - step))[0] > loss:
            step /= 2
        coefficients, (loss, chances) = coefficients - step, tried
    return Fit(coefficients, inverse)


def _hessian(design: Floats, chances: Floats, penalty: Floats) -> Floats:
    weighted = np.hstack([design * row[:, None] for row in chances])
    within_classes = linalg.block_diag(*np.vsplit(weighted.T @ design, len(chances)))
    return within_classes - weighted.T @ weighted + np.diag(np.tile(penalty, len(chances)))
