"""Cross-fitted ridge logistic models of who gets which arm, and of the outcome under each arm.

Each fold is predicted by a model that never saw its users (Chernozhukov et al. 2018).
"""

import numpy as np
from numpy.typing import NDArray
from scipy import special

from stats.improvement.sessions import FOLDS, Sample
from stats.inputs import Codes, Floats

SLOPE_PENALTY = 5.0
INTERCEPT_PENALTY = 0.1
MOST_TRAINING_SESSIONS = 20_000
"""A few dozen coefficients gain nothing from more. Every session is still predicted and counted."""

_MOST_STEPS, _TOLERANCE = 50, 1e-4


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
    design = np.vstack([np.ones(len(folds)), features])
    predicted, coefficients = np.empty(targets.shape), np.zeros((len(targets), len(design)))
    for fold in range(FOLDS):
        held_out = folds == fold
        training = np.flatnonzero(teaches & ~held_out)
        if len(training) > MOST_TRAINING_SESSIONS:
            training = np.random.default_rng(fold).choice(training, MOST_TRAINING_SESSIONS, replace=False)
        # The last fold's answer only saves steps: the penalised likelihood has one maximum.
        coefficients = fit_logistic(design.take(training, axis=1), targets.take(training, axis=1), coefficients)
        predicted[:, held_out] = special.softmax(coefficients @ design[:, held_out], axis=0)
    return predicted


def fit_logistic(design: Floats, targets: Floats, start: Floats) -> Floats:
    """Multinomial ridge regression by damped Newton steps. The first row of `design` is the intercept's.

    `targets` has a row for each class and may hold fractions. The result has a row of coefficients for each class.
    """
    classes, width = start.shape
    penalty = np.array([INTERCEPT_PENALTY, *[SLOPE_PENALTY] * (width - 1)])

    def assess(coefficients: Floats) -> tuple[float, Floats]:
        scores = coefficients @ design
        scores -= scores.max(axis=0)
        odds = np.exp(scores)
        totals = odds.sum(axis=0)
        loss = np.log(totals).sum() - np.vdot(targets, scores) + (penalty * coefficients**2).sum() / 2
        return loss, odds / totals

    coefficients, (loss, chances) = start, assess(start)
    for _ in range(_MOST_STEPS):
        gradient = ((chances - targets) @ design.T + penalty * coefficients).ravel()
        weighted = (chances[:, None, :] * design).reshape(classes * width, design.shape[1])
        hessian = np.diag(np.tile(penalty, classes)) - weighted @ weighted.T
        for at in range(0, classes * width, width):
            hessian[at : at + width, at : at + width] += weighted[at : at + width] @ design.T
        step = np.linalg.solve(hessian, gradient)
        if gradient @ step < _TOLERANCE:
            return coefficients - step.reshape(start.shape)
        while (tried := assess(moved := coefficients - step.reshape(start.shape)))[0] > loss:
            step /= 2
        coefficients, (loss, chances) = moved, tried
    return coefficients
