"""The checks that count things. Their sentences reach the client, so they name no expert."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from django.template.defaultfilters import pluralize

from qa.gate.leaks import LeakSearch
from qa.gate.state import Reviews
from qa.models import GatePolicy, Outcome


@dataclass(frozen=True)
class Check:
    """`more_seats` are reviews on tasks that the round has, and `more_tasks` are tasks that it must still settle."""

    key: str
    title: str
    outcome: str
    summary: str  # what was found
    requirement: str = ""  # what the policy asks
    advice: str = ""  # what a manager can do, when it did not pass
    more_seats: int = 0
    more_tasks: int = 0


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{pluralize(number)}"


def percent_of(part: int, whole: int) -> str:
    return f"{part / whole:.0%}" if whole else "0%"


def at_least(percent: int, whole: int) -> int:
    return math.ceil(percent * whole / 100)


def coverage(policy: GatePolicy, tasks: dict[str, int]) -> Check:
    needed = max(policy.min_tasks, at_least(policy.min_coverage_percent, tasks["wanted"]))
    found = f"{counted(tasks['settled'], 'task')} settled, of {tasks['wanted']:,} wanted."
    if tasks["unfinished"]:
        found += f" Unfinished: {tasks['unfinished']:,}."
    if tasks["ended"]:
        found += f" Dropped, withdrawn or rejected: {tasks['ended']:,}."
    asked, missing = f"At least {counted(needed, 'settled task')}", needed - tasks["settled"]
    if missing <= 0:
        return Check("coverage", "Coverage", Outcome.PASS, found, asked)
    to_add = missing - tasks["unfinished"]
    advice = f"Add {counted(to_add, 'task')} to the round." if to_add > 0 else "Wait for the tasks under way."
    return Check("coverage", "Coverage", Outcome.MORE_NEEDED, found, asked, advice, more_tasks=missing)


def reviewed_share(policy: GatePolicy, tasks: dict[str, int]) -> Check:
    key, title, limit = "reviewed_share", "Reviewed share", policy.min_reviewed_percent
    reviewed, settled = tasks["reviewed"], tasks["settled"]
    found = f"Two experts or more judged {reviewed:,} of {counted(settled, 'settled task')}"
    found += f" ({percent_of(reviewed, settled)})."
    if limit is None:
        return Check(key, title, Outcome.NOT_REQUIRED, found)
    asked, missing = f"At least {limit}%", at_least(limit, settled) - reviewed
    if not settled:
        return Check(key, title, Outcome.MORE_NEEDED, "No task is settled yet.", asked)
    if missing <= 0:
        return Check(key, title, Outcome.PASS, found, asked)
    return Check(key, title, Outcome.MORE_NEEDED, found, asked, more_seats=missing)


def disputes(tasks: dict[str, int], reviews: Reviews) -> Check:
    waiting = {
        "disputed task": tasks["in_dispute"],
        "appeal": len(reviews.appeals),
        "rework request": len(reviews.reworks),
    }
    parts = [counted(number, noun) for noun, number in waiting.items() if number]
    found = f"Still open: {', '.join(parts)}." if parts else "No dispute, appeal or rework is open."
    if tasks["ended_after_dispute"]:
        found += f" Taken out of the round after a dispute: {counted(tasks['ended_after_dispute'], 'task')}."
    advice = "Wait for the experts, and settle what waits for a manager." if parts else ""
    return Check("disputes", "Open disputes", Outcome.FAIL if parts else Outcome.PASS, found, "None open", advice)


def flags(policy: GatePolicy, reviews: Reviews) -> Check:
    key, title, limit, number = "flags", "Open flags", policy.max_open_flags, len(reviews.flags)
    found = f"Waiting for a manager's decision: {counted(number, 'flag')}." if number else "No flag is open."
    if limit is None:
        return Check(key, title, Outcome.NOT_REQUIRED, found)
    asked = f"At most {limit:,}" if limit else "None open"
    if number <= limit:
        return Check(key, title, Outcome.PASS, found, asked)
    return Check(key, title, Outcome.FAIL, found, asked, "Confirm or dismiss each flag in the review queue.")


def expert_share(policy: GatePolicy, by_expert: Counter[int]) -> Check:
    key, title, limit = "expert_share", "One expert's share", policy.max_expert_percent
    most, total = max(by_expert.values(), default=0), by_expert.total()
    found = f"The busiest of {counted(len(by_expert), 'expert')} made {most:,} of {counted(total, 'judgment')}"
    found = f"{found} ({percent_of(most, total)})." if total else "Nobody has judged yet."
    if limit is None:
        return Check(key, title, Outcome.NOT_REQUIRED, found)
    asked, missing = f"At most {limit}%", math.ceil(most * 100 / max(limit, 1)) - total
    if total and missing <= 0:
        return Check(key, title, Outcome.PASS, found, asked)
    advice = "Other experts must judge more. If the pool is small, add to it." if total else ""
    return Check(key, title, Outcome.MORE_NEEDED, found, asked, advice, more_seats=missing)


def task_mix(policy: GatePolicy, mix: Sequence[dict[str, Any]]) -> Check:
    key, title, limit = "task_mix", "Task mix", policy.min_mix_percent
    if not mix:
        return Check(key, title, Outcome.NOT_REQUIRED, "The round set no targets for its mix of tasks.")
    found = "; ".join(f"{target['name']}: {target['settled']:,} of {target['wanted']:,}" for target in mix) + "."
    if limit is None:
        return Check(key, title, Outcome.NOT_REQUIRED, found)
    asked = f"At least {limit}% of each target"
    short = {t["name"]: missing for t in mix if (missing := at_least(limit, t["wanted"]) - t["settled"]) > 0}
    if not short:
        return Check(key, title, Outcome.PASS, found, asked)
    advice = f"Still to settle: {'; '.join(f'{missing:,} for {name}' for name, missing in short.items())}."
    return Check(key, title, Outcome.MORE_NEEDED, found, asked, advice, more_tasks=sum(short.values()))


def redaction(search: LeakSearch) -> Check:
    scope = counted(search.total, "task")
    if search.searched < search.total:
        scope = f"a random {search.searched:,} of {scope}"
    result = f"found something to remove in {len(search.leaks):,}" if search.leaks else "found no secret"
    found = f"A second search of {scope}, with their traces and judgments, {result}."
    advice = "Remove the text from the trace, or withdraw the task." if search.leaks else ""
    return Check("redaction", "Redaction", Outcome.FAIL if search.leaks else Outcome.PASS, found, "No secret", advice)
