"""What was mined from experts' runs, and what their owners made of it."""

from collections.abc import Sequence
from functools import partial
from statistics import median

from django.utils.text import Truncator

from analytics.design import Data
from analytics.models import MinedDetail
from analytics.names import people_of
from analytics.shadow.counting import Help, count_help, drift, help_class
from analytics.signals.findings import Ending, Findings
from analytics.signals.mining import mine
from scoring.models import Preference, RunAnswer
from scoring.panels import MinedCounts
from tasks.models import Run, SeatRole, Task
from traces.blinding.people import without_names
from traces.services import load_trace

TITLE_CHARACTERS = 120


def findings_of(runs: Sequence[Run]) -> dict[int, Findings]:
    """By run. A trace that the mining job has not reached yet is read now, with the offline classifier."""
    details = MinedDetail.objects.filter(mined__trace__in=[run.trace_id for run in runs if run.trace_id])
    stored = dict(details.values_list("mined__trace", "data"))
    return {
        run.pk: Findings.from_json(stored[run.trace_id]) if run.trace_id in stored else mine(load_trace(run.trace))
        for run in runs
        if run.trace
    }


def _mined_help(run: Run, findings: Findings | None) -> Help | None:
    """None where the format cannot tell a person's messages from another agent's."""
    if findings is None or run.trace is None or run.trace.header.get("human_turns") is None:
        return None
    return count_help(findings)


def mined_counts(runs: list[Run]) -> dict[int, MinedCounts]:
    found = findings_of([run for run in runs if run.trace and run.trace.header.get("human_turns") is not None])
    return {
        run.pk: {"interventions": mined.interventions, "rework_rounds": mined.rework_rounds}
        for run in runs
        if (mined := _mined_help(run, found.get(run.pk)))
    }


def _help(run: Run, mined: Help | None, answer: RunAnswer | None) -> Data:
    """The owner's answer wins. A run that was imported has no owner, so its trace has to say how it ended."""
    found = mined and {"interventions": len(mined.interventions), "rework_rounds": len(mined.rework_rounds)}
    counts: Data = found or dict.fromkeys(("interventions", "rework_rounds"))
    ending = mined.ending if mined else Ending.UNKNOWN
    was_edited = answer is not None and answer.result == RunAnswer.Result.AFTER_EDITS
    if answer:
        counts = {"interventions": (answer.interventions or 0) + was_edited, "rework_rounds": answer.rework_rounds}
        ending = Ending.ABANDONED if answer.result == RunAnswer.Result.UNUSABLE else Ending.COMPLETED
    if run.outcome in (Run.Outcome.ABANDONED, Run.Outcome.AGENT_FAILED):
        ending = Ending.ABANDONED
    elif run.outcome == Run.Outcome.INFRASTRUCTURE_FAILED:
        ending = Ending.UNKNOWN
    # An agent can also change files from the shell, which a trace does not show as an edit.
    has_delivery = bool(mined and mined.deliveries) or bool(counts["rework_rounds"]) or ending is Ending.COMPLETED
    return counts | {
        "class": help_class(ending, counts["interventions"]).value,
        "source": "owner" if answer else "mined",
        "mined": found,
        "was_edited": was_edited,
        "has_delivery": has_delivery,
    }


def _spending(run: Run, findings: Findings | None) -> Data:
    usage = (run.trace.header.get("usage") if run.trace else None) or {}
    seconds = [turn.seconds for turn in findings.turns if turn.seconds is not None] if findings else []
    spent = {name: usage.get(name) for name in ("input_tokens", "output_tokens", "cost_usd")}
    return spent | {"response_seconds": round(median(seconds), 3) if seconds else None}


def run_rows(round_id: int, judgment_ids: Sequence[int]) -> list[Data]:
    """One row of plain JSON for each run that these judgments cover. It names no expert."""
    tasks = Task.objects.filter(round=round_id, judgments__in=judgment_ids).values("pk")
    counted = Run.objects.filter(task__in=tasks, is_counted=True).select_related("trace", "task", "assignment")
    heavy = ["diff", "test_output", *(f"task__{name}" for name in Task.HEAVY_FIELDS)]
    runs = list(counted.defer(*heavy).order_by("task", "arm"))
    by_owner = {"judgment__in": judgment_ids, "judgment__role": SeatRole.OWNER}
    answers = {answer.run_id: answer for answer in RunAnswer.objects.filter(**by_owner)}
    ranks = {
        int(run_id): rank
        for by_run in Preference.objects.filter(**by_owner, dimension=None).values_list("ranks", flat=True)
        for run_id, rank in by_run.items()
    }
    found, mask = findings_of(runs), partial(without_names, people=people_of(round_id))
    owners: dict[int | None, int] = {}

    def row(run: Run) -> Data:
        findings = found.get(run.pk)
        drifts = drift(findings) if findings else None
        return {
            "id": run.pk,
            "task": run.task_id,
            "title": Truncator(mask(run.task.title)).chars(TITLE_CHARACTERS),
            "arm": run.arm_id,
            "has_trace": run.trace is not None,
            "owner": owners.setdefault(run.assignment.expert_id if run.assignment else None, len(owners) + 1),
            "owner_rank": ranks.get(run.pk),
            **_help(run, _mined_help(run, findings), answers.get(run.pk)),
            **_spending(run, findings),
            "drift": drifts and {key: value and round(value, 6) for key, value in drifts.items()},
        }

    return [row(run) for run in runs]
