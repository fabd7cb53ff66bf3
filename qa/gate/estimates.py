"""The checks that rest on an estimate, and so may need more judgments before they can pass or fail."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from qa.agreement.raters import RaterResult
from qa.gate.checks import Check, counted, percent_of
from qa.gate.state import Reviews
from qa.models import GatePolicy, Outcome
from qa.wording import interval_text
from stats.alpha import MIN_ITEMS
from stats.intervals import compare_with_limit, wilson

MIN_SAMPLED_TASKS = 10


@dataclass(frozen=True)
class Design:
    """How the round's judgments are spread, which decides where a further one would help."""

    tasks_by_judgments: dict[int, int]
    pool: int  # experts, so the most judgments that one task can get
    planned: int  # judgments on a new task, if it is reviewed
    items_for_task: float

    def more_for(self, figure: dict[str, Any], more_items: int) -> tuple[int, int]:
        """The seats, and then the new tasks, that are worth as much as `more_items` like the present ones."""
        alpha = figure["alpha"]
        each = alpha["n"] / figure["tasks"] if figure["tasks"] else self.items_for_task
        more_tasks = math.ceil(more_items / each)
        if figure["too_few_items"]:  # only a second judgment makes an item
            seats = min(more_tasks, self.tasks_by_judgments.get(1, 0))
            return seats, more_tasks - seats
        rho = min(max(alpha["estimate"], 0), 1)

        def worth(judgments: int) -> float:
            """Inverse to the variance that one task leaves in an intraclass correlation (Fisher 1925)."""
            return judgments * (judgments - 1) / (1 + (judgments - 1) * rho) ** 2

        present = sum(worth(judgments) * tasks for judgments, tasks in self.tasks_by_judgments.items())
        wanted, seats = present * more_items / alpha["n"], 0
        for judgments, tasks in sorted(self.tasks_by_judgments.items()):
            if wanted > 0 and judgments < self.pool:
                gain = worth(judgments + 1) - worth(judgments)
                taken = min(tasks, math.ceil(wanted / gain))
                seats, wanted = seats + taken, wanted - taken * gain
        return seats, max(math.ceil(wanted / worth(max(self.planned, 2))), 0)


def agreement(policy: GatePolicy, figure: dict[str, Any], design: Design) -> Check:
    is_dimension, alpha = figure["kind"] == "dimension", figure["alpha"]
    key = f"agreement:{figure['key']}" if is_dimension else "preference_agreement"
    limit = policy.min_alpha if is_dimension else policy.min_preference_alpha
    found = f"Alpha is undefined ({alpha['reason']})."
    if alpha["estimate"] is not None:
        found = f"Alpha is {interval_text(alpha)} on {counted(alpha['n'], 'item')}."
    if figure["raw_agreement"] is not None:
        found += f" Raw agreement is {figure['raw_agreement']:.0%}."
    check = Check(key, f"Agreement: {figure['name']}", Outcome.NOT_REQUIRED, found)
    if limit is None:
        return check
    check = replace(check, requirement=f"Lower bound above {limit:g}, on {MIN_ITEMS} items or more")
    compared = compare_with_limit(
        alpha["estimate"], alpha["low"], alpha["high"], n=alpha["n"], limit=limit, min_items=MIN_ITEMS
    )
    if compared.outcome == "pass":
        return replace(check, outcome=Outcome.PASS)
    # An estimate from a handful of items is no basis for a forecast.
    more_items = MIN_ITEMS - alpha["n"] if figure["too_few_items"] else compared.more_items
    seats, tasks = design.more_for(figure, more_items) if more_items else (0, 0)
    if figure["is_skewed"] and not figure["too_few_items"]:
        advice = "Most answers are the same, which leaves alpha little to measure. Harder tasks would help."
    elif compared.outcome == "fail":
        advice = "Look at the raters who stand out, and at the levels that get confused."
    elif figure["too_few_items"]:
        advice = ""
    elif not compared.more_items:
        advice = "Alpha is so near the limit that more of the same judgments may never settle it."
    else:
        advice = "Alpha is below the limit, so more judgments may only confirm that." * (alpha["estimate"] < limit)
    return replace(check, outcome=compared.outcome, advice=advice, more_seats=seats, more_tasks=tasks)


def gold(policy: GatePolicy, reviews: Reviews, gold_percent: int) -> Check:
    (right, total, is_on), limit = reviews.gold, policy.min_gold_percent
    accuracy = wilson(right, total)
    found = "No gold task has been answered." if is_on else "The round has no gold."
    if total:
        found = f"{right:,} of {counted(total, 'gold answer')} right: {interval_text(vars(accuracy), '.0%')}."
    check = Check("gold", "Gold accuracy", Outcome.NOT_REQUIRED, found)
    if limit is None:
        return check
    asked = f"At least {limit}%, of {counted(policy.min_gold_answers, 'answer')} or more"
    check = replace(check, outcome=Outcome.MORE_NEEDED, requirement=asked)
    if not is_on:
        return replace(check, advice="Promote a settled task to gold, or empty the gold limit in the gate policy.")
    if total >= policy.min_gold_answers and right * 100 >= limit * total:
        return replace(check, outcome=Outcome.PASS)
    compared = compare_with_limit(
        accuracy.estimate, accuracy.low, accuracy.high, n=total, limit=limit / 100, min_items=policy.min_gold_answers
    )
    if compared.outcome == "fail":
        return replace(check, outcome=Outcome.FAIL, advice="Look at who missed gold, and at whether the gold is right.")
    short = policy.min_gold_answers - total
    answers = short if short > 0 else min(compared.more_items or total, total)
    advice = f"Gold comes mixed into reviews, so {counted(answers, 'more answer')} would take about that many seats."
    return replace(check, advice=advice, more_seats=math.ceil(answers * 100 / gold_percent) if gold_percent else 0)


def generosity(policy: GatePolicy, figure: dict[str, Any]) -> Check:
    gap, tasks, limit = figure["gap"], figure["tasks"], policy.max_generosity
    check = Check("generosity", "Owners against blind reviewers", Outcome.NOT_REQUIRED, "No owner judged a task.")
    if not figure["owned_tasks"]:
        return check
    found = "No owner's task has been drawn for review and judged."
    if tasks:
        found = f"Owners differ from reviewers by {interval_text(gap, '+.2f')}, in levels."
        found += f" That is on {counted(tasks, 'task')} of {counted(gap['n'], 'owner')}, drawn at random."
    check = replace(check, summary=found)
    if limit is None:
        return check
    asked = f"Within {limit:g} levels, on {MIN_SAMPLED_TASKS} tasks or more"
    check = replace(check, outcome=Outcome.MORE_NEEDED, requirement=asked)
    unreviewed, more = figure["owned_tasks"] - tasks, MIN_SAMPLED_TASKS - tasks
    if more <= 0:
        if abs(gap["estimate"]) <= limit:
            return replace(check, outcome=Outcome.PASS)
        if gap["low"] is None or gap["low"] > limit or gap["high"] < -limit:
            return replace(check, outcome=Outcome.FAIL, advice="Review every task, and remind owners of the rubric.")
        more = tasks
        check = replace(
            check, advice="The gap is over the limit, but its interval reaches inside. More owners help most."
        )
    return replace(check, more_seats=min(more, unreviewed), more_tasks=max(more - unreviewed, 0))


def outliers(policy: GatePolicy, raters: Sequence[RaterResult], reviews: Reviews, by_expert: Counter[int]) -> Check:
    flagged = [rater for rater in raters if rater.flags]
    standing = [r for r in flagged if any((r.expert, kind) not in reviews.cleared_experts for kind in r.flags)]
    theirs, total, limit = sum(by_expert[r.expert] for r in standing), by_expert.total(), policy.max_outlier_percent
    found = f"Of {counted(len(raters), 'expert')}, each compared with the others, nobody stands out."
    if flagged:
        found = f"Of {counted(len(raters), 'expert')}, {len(flagged):,} did not follow the others or never varied."
        if cleared := len(flagged) - len(standing):
            found += f" A manager looked at {cleared:,} of them, and kept their work."
        if standing:
            found += f" Their work in question is {counted(theirs, 'judgment')} ({percent_of(theirs, total)})."
    check = Check("outliers", "Raters who stand out", Outcome.NOT_REQUIRED, found)
    if limit is None:
        return check
    check = replace(check, requirement=f"At most {limit}% of judgments")
    if not any(rater.shared_items for rater in raters):
        return replace(check, outcome=Outcome.MORE_NEEDED, summary="No two experts have judged the same task.")
    if theirs * 100 <= limit * total:
        return replace(check, outcome=Outcome.PASS)
    advice = "Read their judgments. Then exclude their work, which reopens those seats, or dismiss the flag."
    return replace(check, outcome=Outcome.FAIL, advice=advice)
