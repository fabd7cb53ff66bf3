"""Times the audit log at 200,000 events, and a purge and a retention rule over 1,000 traces of 100 KB.

The events and traces are simulated. Run it from the project's root: python -m bench.records
"""

import random
import tempfile
import time
from collections.abc import Callable
from datetime import timedelta
from pathlib import Path
from typing import Any

from bench.throwaway import start_throwaway
from jurybox.cli.installation import migrate

EVENTS, TRACES, STEPS, STEP_WORDS = 200_000, 1000, 20, 700
SECRET = "plum-harbour-lantern"


def measure(name: str, work: Callable[[], Any]) -> Any:
    started, cpu_started = time.perf_counter(), time.process_time()
    result = work()
    print(f"{name}: {time.perf_counter() - started:.2f} s, {time.process_time() - cpu_started:.2f} s of CPU")
    return result


def time_the_log(project: Any, auditor: Any) -> None:
    from compliance import audit, read_flags
    from compliance.models import AuditEvent
    from tests.factories import browser_for

    read = {"actor": auditor, "project": project, "action": "trace.viewed", "target_type": "traces.trace"}
    AuditEvent.objects.bulk_create((AuditEvent(**read, target_id=str(n)) for n in range(EVENTS)), batch_size=2000)
    audit.seal()
    browser, page = browser_for(auditor), "/admin/compliance/auditevent/"
    browser.defaults["HTTP_HOST"] = "localhost"
    assert browser.get(page).status_code == 200
    measure("The newest page", lambda: browser.get(page))
    measure("A search that matches nothing", lambda: browser.get(page, {"q": "nothing"}))
    measure("Count reads for flags", read_flags.raise_flags)
    assert measure("Verify the chain", audit.verify_chain).problem is None


def time_removal(project: Any, manager: Any) -> None:
    from django.utils import timezone

    from compliance.models import Purge, RetentionRule
    from jurybox.privacy import purging, retention
    from traces.formats.model import Step, StepKind, Trace
    from traces.models import Trace as Stored
    from traces.services.storing import insert, rows_of

    chance = random.Random(0)
    words = ["".join(chance.choices("abcdefghijklmnop", k=6)) for _ in range(5000)]
    for number in range(TRACES):
        steps = [Step(n + 1, 1, StepKind.AGENT, " ".join(chance.choices(words, k=STEP_WORDS))) for n in range(STEPS)]
        steps[3].text += f" {SECRET}" * (number % 100 == 0)
        insert([rows_of(Stored(project=project), Trace("atif", steps))])
    purge = purging.start_search(actor=manager, project_id=project.pk, secret=SECRET)
    measure("Search for a secret", lambda: purging.search_project(purge.pk))
    purging.confirm_purge(actor=manager, purge_id=purge.pk)
    measure("Purge it", lambda: purging.purge_project(purge.pk))
    assert Purge.objects.get(status="done").places[0]["count"] == TRACES // 100
    long_ago = timezone.now() - timedelta(days=9)
    project.traces.update(created_at=long_ago)
    RetentionRule.objects.create(project=project, days=1, starts_at=long_ago)
    measure("Empty every trace", retention.apply_rules)
    assert not project.traces.filter(emptied_at=None).exists()


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        start_throwaway(Path(folder))
        migrate()
        from compliance.models import Role
        from tests import factories

        manager = factories.make_manager()
        project = factories.make_project(manager)
        time_the_log(project, factories.make_member(project, Role.AUDITOR))
        time_removal(project, manager)


if __name__ == "__main__":
    main()
