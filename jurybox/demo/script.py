"""What happens in the demo, in order."""

import random

from django.db import connection
from django.test import override_settings

from core.outbox import run_due_jobs
from jurybox.demo import (
    benchmark,
    checks,
    comparison,
    curation,
    daily_use,
    integrations,
    open_work,
    own_rubric,
    readable_logs,
    records,
    releasing,
    restricted,
    shadow,
    trend,
    workflows,
    workforce,
)
from jurybox.demo.world import Demo, make_world

SEED = 7


def fill(password: str, seed: int = SEED) -> Demo:
    random.seed(seed)  # the services draw codenames, orders and samples
    if connection.vendor == "sqlite" and not connection.in_atomic_block:
        connection.cursor().execute("PRAGMA synchronous=OFF")  # a demo that is cut short starts again anyway
    with override_settings(PASSWORD_HASHERS=["jurybox.demo.world.QuickHasher"]):
        demo = make_world(seed, password)
        weekly = trend.run_trend_study(demo)
        trend.share_with_client(demo, weekly)
        compared, strengths = comparison.run_comparison(demo)
        open_work.open_comparison(demo, compared.study, strengths)
        trend.share_with_client(demo, [open_work.open_ranking(demo)])
        curation.add_task_to_send(demo, open_work.open_single(demo, weekly[-1]))
        workforce.add_people(demo)
        with integrations.listening(demo):
            releasing.release_rounds(demo, weekly, compared)
        checks.run_checks(demo)
        own_rubric.open_study(demo)
        integrations.move_in(demo)
        shadow.run_shadow_test(demo)
        daily_use.add_logs(demo)
        readable_logs.add_logs(demo)
        benchmark.run_benchmark(demo)
        records.keep_records(demo)
        workflows.queue_runs(demo)
        restricted.add_project(demo)
        run_due_jobs()
    random.seed()
    return demo
