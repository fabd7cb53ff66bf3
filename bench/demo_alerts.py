"""Runs the demo's trend study on other seeds, through the real services, and counts how often its story holds.

    python -m bench.demo_alerts [--seeds 20]

The story: the version with a real drop raises an alert in that dimension, and the round of harder tasks raises none.
It also counts how often the harder round would have raised one without its anchor, against the first round.
"""

import argparse
import random
import tempfile
from collections import Counter
from pathlib import Path

from jurybox.cli.installation import migrate, start_django


def outcomes(seed: int) -> dict[str, bool]:
    from analytics.looks import regression_tests
    from analytics.models import Alert
    from analytics.results import current_result, facts_of
    from jurybox.demo import trend
    from jurybox.demo.world import make_world

    random.seed(seed)
    rounds = trend.run_trend_study(make_world(seed, "a password for nobody"))
    harder, dropped = (rounds[trend.VERSIONS.index(version)] for version in (trend.HARDER, trend.DROPPED))
    alerts = set(Alert.objects.values_list("round", "dimension"))
    is_caught, is_calm = (dropped.pk, trend.DROPPED_IN) in alerts, not harder.alerts.exists()
    result = current_result(harder)
    level = result.data["regression"]["level"]
    unanchored = regression_tests(result.data, facts_of(result), level, baseline=current_result(rounds[0]))
    return {
        "The real drop raises its alert": is_caught,
        "The harder round raises none": is_calm,
        "Both hold": is_caught and is_calm,
        "Any other alert in the six rounds": bool(alerts - {(dropped.pk, trend.DROPPED_IN)}),
        "Without its anchor, the harder round would alert": any(test["outcome"] == "alert" for test in unanchored),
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
                held.update(found := outcomes(seed))
                transaction.set_rollback(True)
            cache.clear()
            print(f"Seed {seed}: {'holds' if found['Both hold'] else 'does not hold'}", flush=True)
    for name, number in held.items():
        print(f"{name}: {number:d} of {count}")


if __name__ == "__main__":
    main()
