"""Mined rows with no trace behind them, for boards whose signals are known in advance."""

from datetime import date, timedelta

import numpy as np

from analytics.models import Draw, MinedTrace
from analytics.signals.definitions import HEADLINE_SIGNALS

FIRST_DAY = date(2026, 1, 1)


def add_log(project, arm, value, number=0, **fields):
    defaults = {"user": f"user{number % 23}", "date": FIRST_DAY + timedelta(number % 60), "category": "coding"}
    signals = dict.fromkeys(HEADLINE_SIGNALS, value)
    return MinedTrace(
        project=project, arm=arm, definitions_version=1, classifier_version="test", **defaults | signals | fields
    )


def add_chosen_logs(project, strong, weak, count=400, **fields):
    """The strong arm is 10 points better on any task, and gets most of the hard ones, which cost 40 points."""
    generator, rows = np.random.default_rng(0), []
    for number in range(count):
        is_hard = generator.random() < 0.5
        is_strong = generator.random() < (0.8 if is_hard else 0.2)
        value = 0.7 + 0.1 * is_strong - 0.4 * is_hard + generator.uniform(-0.1, 0.1)
        rows.append(
            add_log(project, strong if is_strong else weak, value, number, difficulty=2 + 2 * is_hard, **fields)
        )
    return MinedTrace.objects.bulk_create(rows)


def add_drawn_logs(allocation, values, count=200, **fields):
    """`values` gives each arm's outcome."""
    generator, chances, rows = np.random.default_rng(allocation.pk), allocation.probabilities, []
    arms, project = {arm.pk: arm for arm in values}, allocation.project
    for number, drawn in enumerate(generator.choice(list(chances), count, p=list(chances.values()))):
        row = add_log(project, arms[drawn], values[arms[drawn]] + generator.uniform(-0.05, 0.05), number, **fields)
        row.draw = Draw(project=project, allocation=allocation, arm=row.arm, user=row.user, probability=chances[drawn])
        rows.append(row)
    Draw.objects.bulk_create(row.draw for row in rows)
    return MinedTrace.objects.bulk_create(rows)
