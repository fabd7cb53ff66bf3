"""Times every admin list, the round board and the dashboards beside one large round, on PostgreSQL.

    python bench/page_speed.py [--tasks 100000] [--database URL] [--json]

Each task has three judgments, with their assignments, pay, audit events and jobs, and the gate and the results'
job have run. A page is fetched once unmeasured, and then several times, through all the middleware in this process,
with no socket between.
"""

import argparse
import json
import statistics
import time
from typing import Any

from throwaway import add_database_option, postgresql, start_throwaway

MANAGER, EXPERT, CLIENT = "manager@example.com", "mei@example.com", "client@example.com"


def fill(tasks: int) -> int:
    from judged_round import filling, judged_round
    from page_speed_round import add_records, add_waiting_work

    from analytics.previews import work_out_preview
    from qa.gate import run_gate

    with filling() as demo:
        round = judged_round(demo, tasks)
        add_records(demo, round)
        add_waiting_work(demo, round)
    run_gate(actor=demo.manager, round_id=round.pk)
    work_out_preview(round.pk)
    return round.pk


def pages(round_id: int) -> list[tuple[str, str]]:
    """Who opens which address."""
    from django.contrib import admin
    from django.urls import reverse

    lists = [reverse(f"admin:{m._meta.app_label}_{m._meta.model_name}_changelist") for m in admin.site._registry]
    boards = [reverse(name, args=[round_id]) for name in ("round_board", "round_quality", "round_results")]
    filtered = [
        f"{boards[1]}?compare=1",  # which the quality page of a large round asks for once it is shown
        f"{reverse('admin:tasks_task_changelist')}?round__id__exact={round_id}&station__exact=settled",
        f"{reverse('admin:tasks_assignment_changelist')}?status__exact=held",
        f"{reverse('admin:scoring_judgment_changelist')}?task__round__id__exact={round_id}",
    ]
    managed = [reverse("admin:index"), *boards, reverse("review_queue"), *sorted(lists), *filtered]
    return [*((MANAGER, path) for path in managed), (EXPERT, reverse("expert_home")), (CLIENT, reverse("portal"))]


def browser_of(email: str) -> Any:
    from django.test import Client

    from compliance.models import User

    browser = Client(headers={"host": "127.0.0.1"})
    browser.force_login(User.objects.get(email=email))
    return browser


def measure(browser: Any, path: str, repeats: int) -> dict[str, float]:
    from django.db import connection
    from django.test.utils import CaptureQueriesContext

    with CaptureQueriesContext(connection) as queries:
        if (status := browser.get(path, follow=True).status_code) != 200:
            raise SystemExit(f"{path} answered {status}.")
    count, seconds = len(queries), []
    for _ in range(repeats):
        start = time.perf_counter()
        browser.get(path, follow=True)
        seconds.append(time.perf_counter() - start)
    return {"median_ms": round(1000 * statistics.median(seconds), 1), "queries": count}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--tasks", type=int, default=100_000)
    parser.add_argument("--repeats", type=int, default=7)
    parser.add_argument("--json", action="store_true")
    add_database_option(parser)
    options = parser.parse_args()
    with postgresql(options.database) as place:
        start_throwaway(*place)
        round_id = fill(options.tasks)
        browsers = {email: browser_of(email) for email in (MANAGER, EXPERT, CLIENT)}
        figures = {path: measure(browsers[email], path, options.repeats) for email, path in pages(round_id)}
    if options.json:
        print(json.dumps({"tasks": options.tasks, "pages": figures}))
        return
    for path, page in sorted(figures.items(), key=lambda pair: -pair[1]["median_ms"]):
        print(f"{page['median_ms']:>8} ms {page['queries']:>4} queries  {path}")


if __name__ == "__main__":
    main()
