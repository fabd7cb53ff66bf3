"""Runs the demo's trend study on other seeds, through the real services, and counts how often its story holds.

    python -m bench.demo_alerts [--seeds 20]

The story: the version with a real drop raises an alert in that dimension, and the round of harder tasks raises none.
Only those two rounds are run. Each is tested against its own anchor at the same level, so the rest add nothing.
"""

import argparse
import random
import tempfile
from collections import Counter
from pathlib import Path

from jurybox.cli.installation import migrate, start_django


def outcomes(seed: int) -> dict[str, bool]:
    from analytics.results import current_result
    from jurybox.demo import trend
    from jurybox.demo.world import make_world

    random.seed(seed)
    harder, dropped = trend.run_trend_study(make_world(seed, "a password for nobody"), [trend.HARDER, trend.DROPPED])
    test = next(t for t in current_result(dropped).data["regression"]["tests"] if t["dimension"] == trend.DROPPED_IN)
    change = test["change"]
    print(f"Seed {seed}: {change['estimate']:+.2f} by {change['n']} experts, p = {test['p_value']:.2g}", flush=True)
    is_caught, is_calm = dropped.alerts.filter(dimension=trend.DROPPED_IN).exists(), not harder.alerts.exists()
    return {
        "The real drop raises its alert": is_caught,
        "The harder round raises none": is_calm,
        "Both hold": is_caught and is_calm,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=20)
    count = parser.parse_args().seeds
    with tempfile.TemporaryDirectory() as folder:
        start_django(Path(folder))
        from django.conf import settings
        from django.core.cache import cache
        from django.db import connection, transaction

        from jurybox.demo.script import SEED

        if connection.vendor != "sqlite":
            parser.error("Unset JURYBOX_DATABASE_URL: this needs a database of its own.")
        migrate()
        settings.PASSWORD_HASHERS = ["jurybox.demo.world.QuickHasher"]
        held: Counter[str] = Counter()
        for seed in range(SEED + 1, SEED + 1 + count):
            with transaction.atomic():
                held.update(outcomes(seed))
                transaction.set_rollback(True)
            cache.clear()
    for name, number in held.items():
        print(f"{name}: {number:d} of {count}")


if __name__ == "__main__":
    main()
