"""How often the gate tells the demo's three odd raters apart, on seeds other than the demo's own.

    python -m bench.demo_raters [SEEDS]

The raters, arms, rule for disputes and statistics are the demo's own. To be quick it uses no database, and deals the
seats itself: each goes to one of the least busy experts who are not yet on the task.
"""

import sys
import tempfile
from collections import Counter
from pathlib import Path
from random import Random
from typing import Any

import pandas as pd

from bench.throwaway import start_throwaway

FIRST_SEED = 100
CAREFUL, HARSH, CLICKER, ALWAYS_FIVE = 6, 5, 6, 7  # how many are careful, and places in the pool
REVIEWERS = 2


def judge_round(chance: Random) -> pd.DataFrame:
    """Each judgment's mean score for each run."""
    from jurybox.demo import comparison, simulation, world
    from jurybox.demo.judging import SAME_WITHIN
    from jurybox.demo.line import LUCK
    from qa.models import GatePolicy
    from qa.verdicts.consensus import Values, find_dispute
    from scoring.default_rubric import DIMENSIONS

    keys = [dimension["key"] for dimension in DIMENSIONS if not dimension.get("owner_only")]
    pool = [*(world.honest_rater(chance) for _ in range(HARSH)), *world.ODD_RATERS.values()]
    rows, reviews = [], Counter[int]()

    def judge(task: int, expert: int, runs: list[dict[str, float]]) -> Any:
        scores = [{key: pool[expert].score(chance, quality[key]) for key in keys} for quality in runs]
        means = [sum(given.values()) / len(keys) for given in scores]
        rows.extend((2 * task + side, expert, mean) for side, mean in enumerate(means))
        ranks = {str(side): 1 + (max(means) > mean + SAME_WITHIN) for side, mean in enumerate(means)}
        return Values({str(side): dict(given) for side, given in enumerate(scores)}, ranks)

    for task in range(comparison.TASKS):
        shared = simulation.draw_task(chance)
        runs = [simulation.draw_run(chance, shared, strength, LUCK) for strength in comparison.ARMS.values()]
        judged = {task % CAREFUL: judge(task, task % CAREFUL, runs)} if task < comparison.PROPOSED else {}
        for seat in range(REVIEWERS + GatePolicy().doubt_reviewers):
            if seat < REVIEWERS or find_dispute(list(judged.values()), GatePolicy()):
                free = [expert for expert in range(len(pool)) if expert not in judged]
                expert = min(free, key=lambda expert: (reviews[expert], chance.random()))
                reviews[expert] += 1
                judged[expert] = judge(task, expert, runs)
    return pd.DataFrame(rows, columns=["run", "expert", "value"])


def findings(seed: int) -> dict[str, bool]:
    from qa.agreement.raters import rater_results

    means = judge_round(Random(seed))
    raters, _ = rater_results(means, means.expert.value_counts() // 2, {})
    found = {
        "The clicker is flagged": bool(raters[CLICKER].flags),
        "The always-five rater is flagged": bool(raters[ALWAYS_FIVE].flags),
        "The harsh rater is adjusted, and not flagged": raters[HARSH].leaning == "harsh" and not raters[HARSH].flags,
    }
    return found | {
        "All three hold": all(found.values()),
        "Some careful rater is flagged": any(rater.flags for rater in raters[:CAREFUL]),
    }


def main(seeds: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        start_throwaway(Path(folder))
        results = [findings(seed) for seed in range(FIRST_SEED, FIRST_SEED + seeds)]
    for claim in results[0]:
        print(f"{claim}: {sum(result[claim] for result in results)} of {seeds}")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 20)
