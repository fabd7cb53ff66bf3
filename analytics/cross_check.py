"""How well each mined signal tracks the experts' verdicts on the same runs."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from itertools import combinations
from statistics import fmean

from django.db.models import Count, Max, Q, QuerySet, Sum

from analytics.access import holds_role, visible_results
from analytics.design import Data
from analytics.models import MinedTrace, Result
from analytics.results import cached
from analytics.signals.definitions import DEFINITIONS_VERSION, Signal
from analytics.wording import counted, listed, mid_sentence
from compliance.access import STAFF_ROLES
from compliance.models import Project, User
from qa.models import Verdict
from scoring.form import OVERALL
from scoring.models import Dimension
from tasks.models import Round, Study, Task

CHUNK = 5000


@dataclass
class _Columns:
    """One entry for each run with both a verdict and signals, and one for each two such runs of a task."""

    tasks: list[int] = field(default_factory=list)
    signals: list[Sequence[float | None]] = field(default_factory=list)
    scores: list[dict[str, float]] = field(default_factory=list)  # by dimension, from 0 to 1
    pairs: list[tuple[int, int, int]] = field(default_factory=list)  # two entries, and above 0 if the first won
    dimensions: dict[str, str] = field(default_factory=dict)


def _columns(verdicts: QuerySet[Verdict], mined: QuerySet[MinedTrace]) -> _Columns:
    columns = _Columns()
    tops: dict[int, dict[str, int]] = defaultdict(dict)
    asked = Dimension.objects.filter(version__pins__round__in=verdicts.values("task__round"))
    for round_id, key, name, levels in asked.order_by("version", "position").values_list(
        "version__pins__round", "key", "name", "levels"
    ):
        tops[round_id][key], columns.dimensions[key] = len(levels), name
    signals = {str(row[0]): row[1:] for row in mined.values_list("run", *Signal).iterator(CHUNK)}
    settled = verdicts.order_by("task").values_list("task", "task__round", "scores", "preference")
    for task_id, round_id, scores, ranks in settled.iterator(CHUNK):
        places, top = {}, tops[round_id]
        for run_id in sorted((scores.keys() | ranks.keys()) & signals.keys()):
            # A task that was carried over may hold scores on a dimension that its new round lacks.
            given = scores.get(run_id, {}).items()
            scaled = {key: (value - 1) / (top[key] - 1) for key, value in given if value and key in top}
            places[run_id] = len(columns.tasks)
            columns.tasks.append(task_id)
            columns.signals.append(signals[run_id])
            columns.scores.append(scaled | ({OVERALL: round(fmean(scaled.values()), 9)} if scaled else {}))
        ranked = [run_id for run_id in places if run_id in ranks]
        columns.pairs += [(places[a], places[b], ranks[b] - ranks[a]) for a, b in combinations(ranked, 2)]
    return columns


def _figures(columns: _Columns) -> Data:
    import numpy as np

    from analytics.figures.plain import plain
    from stats.correlation import order_agreement, rank_correlation

    tasks = np.array(columns.tasks, dtype=int)
    signals = np.array(columns.signals, dtype=float).reshape(-1, len(Signal))
    first, second, preferred = np.array(columns.pairs, dtype=int).reshape(-1, 3).T
    scores = {key: np.array([row.get(key) for row in columns.scores], float) for key in [OVERALL, *columns.dimensions]}
    rows = []
    for signal, values in zip(Signal, signals.T, strict=True):
        gaps = values[first] - values[second]
        rows.append(
            {
                "signal": signal.value,
                "runs": int(np.sum(~np.isnan(values) & ~np.isnan(scores[OVERALL]))),
                "correlations": {key: plain(rank_correlation(values, score, tasks)) for key, score in scores.items()},
                "pairs": int(np.sum(np.abs(gaps * preferred) > 0)),
                "agreement": plain(order_agreement(gaps, preferred, tasks[first])),
            }
        )
    return {
        "definitions_version": DEFINITIONS_VERSION,
        "tasks": len(set(columns.tasks)),
        "runs": len(tasks),
        "preferences": int(np.count_nonzero(preferred)),
        "dimensions": [{"key": key, "name": name} for key, name in columns.dimensions.items()],
        "signals": rows,
    }


def reading(correlation: Data) -> str | None:
    """What the whole interval says: "tracks", "opposes" or "unclear". None without an interval."""
    if correlation["low"] is None:
        return None
    return "tracks" if correlation["low"] > 0 else "opposes" if correlation["high"] < 0 else "unclear"


def _conclusion(data: Data) -> str:
    if not data["runs"]:
        return "No run has both a verdict and signals yet."
    names = defaultdict(list)
    for row in data["signals"]:
        names[reading(row["correlations"][OVERALL])].append(mid_sentence(Signal(row["signal"]).label))
    sample = f"On {counted(data['runs'], 'run')} of {counted(data['tasks'], 'task')}"
    if set(names) == {None}:
        return f"{sample}, there is too little to say whether any signal tracks the experts' scores."
    tracks = f"rise with {listed(names['tracks'])}" if names["tracks"] else "rise clearly with no signal"
    opposes = f" They fall with {listed(names['opposes'])}." if names["opposes"] else ""
    return f"{sample}, the experts' scores {tracks}.{opposes}"


def _known_until(result: Result) -> datetime:
    return (result.shared_at if result.is_provisional else result.round.released_at) or result.created_at


def cross_check(user: User, project: Project, study: Study | None = None) -> Data:
    """Staff get every settled task. A client gets the verdicts that stood when a round was shared or released."""
    rounds = project.rounds.filter(study=study) if study else project.rounds.all()
    verdicts = Verdict.objects.current().filter(task__round__in=rounds, task__purpose=Task.Purpose.WORK)
    if holds_role(user, project.pk, *STAFF_ROLES):
        is_provisional = verdicts.exclude(task__round__status=Round.Status.RELEASED).exists()
    else:
        results = visible_results(user, rounds)
        seen = [Q(task__round=r.round_id, created_at__lte=_known_until(r)) for r in results]
        verdicts = verdicts.filter(Q(*seen, _connector=Q.OR)) if seen else verdicts.none()
        is_provisional = any(result.is_provisional for result in results)
    mined = MinedTrace.objects.filter(run__is_counted=True, run__task__in=verdicts.values("task"))

    def work_out() -> Data:
        data = _figures(_columns(verdicts, mined))
        return data | {"conclusion": _conclusion(data)}

    state = [verdicts.aggregate(Count("pk"), Sum("pk")), mined.aggregate(Count("pk"), Max("mined_at"))]
    return cached("cross-check", [project.pk, study and study.pk, state], work_out) | {"is_provisional": is_provisional}
