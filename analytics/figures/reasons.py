"""What lies behind the figures: the criteria that experts gave, and the failures that they marked."""

from collections import Counter, defaultdict

import numpy as np

from analytics.design import Data
from analytics.facts import Criterion, Facts
from analytics.figures.plain import plain
from analytics.names import people_of
from scoring.models import StepLabel
from stats.intervals import wilson
from stats.means import expert_share
from traces.blinding.people import without_names

MAX_CRITERIA = 100


def criteria_figures(design: Data, facts: Facts) -> Data:
    """Those that the first arm missed on most tasks come first: they are what to improve."""
    given: dict[str, list[tuple[int, Criterion]]] = defaultdict(list)
    for index, criteria in enumerate(facts.criteria):
        for criterion in criteria:
            given[criterion.key].append((index, criterion))
    arms, people = [arm["id"] for arm in design["arms"]], people_of(design["round"]["id"]) if given else []

    def misses(key: str) -> int:
        return len({facts.tasks[index] for index, criterion in given[key] if criterion.met.get(arms[0]) is False})

    def pass_rates(uses: list[tuple[int, Criterion]]) -> Data:
        rows = [index for index, _ in uses]
        met = {arm: np.array([criterion.met.get(arm) for _, criterion in uses], dtype=float) for arm in arms}
        return {
            "tasks": len(set(facts.tasks[rows].tolist())),
            "passed": [
                {"arm": arm, "rate": plain(expert_share(met[arm], facts.experts[rows], tasks=facts.tasks[rows]))}
                for arm in arms
            ],
        }

    def wording(key: str) -> str:
        return without_names(Counter(criterion.text for _, criterion in given[key]).most_common(1)[0][0], people)

    listed = sorted(given, key=lambda key: (-misses(key), -len(given[key]), key))[:MAX_CRITERIA]
    return {
        "count": len(given),
        "all": pass_rates([use for uses in given.values() for use in uses]) if given else None,
        "rows": [{"key": key, "text": wording(key), "missed": misses(key)} | pass_rates(given[key]) for key in listed],
    }


def failure_figures(design: Data, facts: Facts) -> Data:
    """A run shows a failure if any expert marked a step of it so."""
    runs = {arm["id"]: facts.task_count(facts.judged(arm["id"])) for arm in design["arms"]}
    rows = []
    for failure, label in StepLabel.Failure.choices:
        counts = {arm: facts.task_count(facts.failed(arm, failure)) for arm in runs}
        if any(counts.values()):
            by_arm = [{"arm": arm, "runs": n, "share": plain(wilson(n, runs[arm]))} for arm, n in counts.items()]
            rows.append({"failure": failure, "label": str(label), "arms": by_arm})
    rows.sort(key=lambda row: -row["arms"][0]["runs"])  # type: ignore[index]
    return {"runs": [{"arm": arm, "runs": count} for arm, count in runs.items()], "rows": rows}
