"""How often the gate tells the demo's three odd raters apart, on seeds other than the demo's own.

    python -m bench.demo_raters [SEEDS]

Each seed plays the demo's comparison round through the real services, under the default policy, in a temporary folder.
"""

import random
import sys
import tempfile
from collections import Counter
from pathlib import Path

from bench.throwaway import start_throwaway
from jurybox.cli.installation import migrate

FIRST_SEED = 100


def play(seed: int) -> dict[str, bool]:
    from jurybox.demo import comparison, world
    from qa.gate import run_gate

    random.seed(seed)
    demo = world.make_world(seed, "a password that nobody uses")
    round, _ = comparison.judge_comparison(demo)
    first = run_gate(actor=demo.manager, round_id=round.pk)
    raters = {rater["expert"]: rater for rater in first.raters}
    clicker, always_five, harsh = (
        raters.pop(expert.pk) for expert in demo.named(world.CLICKER, world.ALWAYS_FIVE, world.HARSH)
    )
    found = {
        "The clicker is flagged": bool(clicker["flags"]),
        "The always-five rater is flagged": bool(always_five["flags"]),
        "The harsh rater is adjusted, and not flagged": harsh["leaning"] == "harsh" and not harsh["flags"],
    }
    blocking = [check["key"] for check in comparison.put_right(demo, first).blocking_checks()]
    missed = [claim for claim, holds in found.items() if not holds]
    print(f"Seed {seed}: missed {missed}; in the way at the end {blocking}", file=sys.stderr)
    return found | {
        "All three hold": not missed,
        "Another honest rater is flagged": any(rater["flags"] for rater in raters.values()),
        "The gate refuses at first": bool(first.blocking_checks()),
        "It passes after one pass of exclusion and redoing": not blocking,
    }


def main(seeds: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        start_throwaway(Path(folder))
        migrate()
        from django.db import transaction
        from django.test import override_settings

        totals: Counter[str] = Counter()
        for seed in range(FIRST_SEED, FIRST_SEED + seeds):
            with transaction.atomic(), override_settings(PASSWORD_HASHERS=["jurybox.demo.world.QuickHasher"]):
                totals.update({claim: int(holds) for claim, holds in play(seed).items()})
                transaction.set_rollback(True)
    for claim, count in totals.items():
        print(f"{claim}: {count} of {seeds}")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 20)
