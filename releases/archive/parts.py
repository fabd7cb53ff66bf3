"""Turns a batch of tasks into its part of each data file. Parts do not depend on one another."""

import hashlib
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from operator import itemgetter
from statistics import fmean
from typing import Any

from releases.archive import flat_files, layout
from releases.archive.tables import TASK_TABLES, Row, Rows, Table
from releases.archive.training import TrainingViews
from releases.archive.writer import json_lines
from traces.formats.atif_writer import NAMESPACE, to_atif
from traces.formats.model import Trace

DIGEST_LENGTH = 16  # enough to notice a change between two versions
MIX = ("stack", "category", "difficulty", "origin", "rights", "split", "settled_by")
INDEXED = ("task_id", "title", "stack", "category", "difficulty", "settled_by")


@dataclass
class TaskData:
    rows: Rows = field(default_factory=lambda: {table.name: [] for table in TASK_TABLES})
    traces: dict[int, Trace] = field(default_factory=dict)  # by run
    expert_ids: set[int] = field(default_factory=set)  # whose names its texts might hold


@dataclass
class Entry:
    """A task in the archive's index."""

    facts: Row
    parts: dict[str, tuple[int, int, str]]  # by table: the offset in this part, the length and a digest


@dataclass
class Totals:
    """What went into the files."""

    tasks: defaultdict[str, Counter[Any]] = field(default_factory=lambda: defaultdict(Counter))  # by column
    outcomes: defaultdict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))  # by arm
    left_out: defaultdict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))  # by view
    judgments: Counter[tuple[Any, ...]] = field(default_factory=Counter)  # by expert, tier, experience, role, blindness

    def add(self, other: "Totals") -> None:
        self.judgments.update(other.judgments)
        for name in ("tasks", "outcomes", "left_out"):
            for key, counts in getattr(other, name).items():
                getattr(self, name)[key].update(counts)


@dataclass
class Part:
    entries: list[Entry] = field(default_factory=list)
    lines: dict[str, tuple[bytes, int]] = field(default_factory=dict)  # by path: JSON lines, and how many
    csv: dict[str, bytes] = field(default_factory=dict)  # by table
    arrow: dict[str, Any] = field(default_factory=dict)  # by table
    trajectories: list[bytes] = field(default_factory=list)
    totals: Totals = field(default_factory=Totals)

    def add_table(self, table: Table, rows: list[Row], lines: bytes) -> None:
        self.lines[layout.table_path(table.name)] = lines, len(rows)
        self.csv[table.name] = flat_files.csv_rows(table, rows)
        if rows and flat_files.has_parquet():
            self.arrow[table.name] = flat_files.arrow_rows(table, rows)


def part_of(batch: list[TaskData], training: TrainingViews) -> Part:
    """`training` is new, since its counts become the part's."""
    part = Part()
    for task in batch:
        trajectories = _trajectories(task)
        part.trajectories += trajectories
        facts = {name: task.rows["tasks"][0][name] for name in INDEXED}
        facts |= {"outcome": _outcome(task.rows["verdicts"]), "traces_digest": _digest(b"".join(trajectories))}
        part.entries.append(Entry(facts, {}))
    tables = {table.name: _add_table(part, table, batch) for table in TASK_TABLES}
    views = defaultdict(list)
    for task in batch:
        for view, row in training.rows_for(task.rows, task.traces):
            views[view, task.rows["tasks"][0]["split"]].append(row)
    part.lines |= {layout.view_path(*place): (json_lines(rows), len(rows)) for place, rows in views.items()}
    part.totals = _totals(tables)
    part.totals.left_out |= training.left_out
    return part


def _add_table(part: Part, table: Table, batch: list[TaskData]) -> list[Row]:
    name, rows, pieces, offset = table.name, [], [], 0
    for task, entry in zip(batch, part.entries, strict=True):
        if own := task.rows[name]:
            lines = json_lines(own)
            entry.parts[name] = offset, len(lines), _digest(lines)
            offset += len(lines)
            pieces.append(lines)
            rows += own
    lines = b"".join(pieces)
    pieces.clear()
    part.add_table(table, rows, lines)
    return rows


def _trajectories(task: TaskData) -> list[bytes]:
    lines = []
    for run in task.rows["runs"]:
        if trace := task.traces.get(run["run_id"]):
            trajectory = to_atif(trace) | {"trajectory_id": run["trajectory_id"]}
            trajectory["extra"][NAMESPACE] |= {name: run[name] for name in ("task_id", "run_id", "arm")}
            lines.append(json_lines([trajectory]))
    return lines


def _totals(tables: Rows) -> Totals:
    totals = Totals()
    for name in (*MIX, "is_reviewed"):
        totals.tasks[name].update(map(itemgetter(name), tables["tasks"]))
    for run in tables["runs"]:
        totals.outcomes[run["arm"]][run["outcome"]] += 1
    final = filter(itemgetter("is_final"), tables["judgments"])
    totals.judgments.update(map(itemgetter("expert", "tier", "experience", "role", "is_blind"), final))
    return totals


def _digest(lines: bytes) -> str:
    return hashlib.sha256(lines).hexdigest()[:DIGEST_LENGTH]


def _outcome(verdicts: list[Row]) -> str:
    if ranks := [row for row in verdicts if row["kind"] == "rank" and row["dimension"] is None]:
        best = [row["arm"] for row in ranks if row["value"] == 1]
        if len(best) < len(ranks):
            return f"Preferred: {' and '.join(best)}"
        return f"Same: {ranks[0]['tie'].replace('_', ' ')}" if ranks[0]["tie"] else "Same"
    scores = [row["value"] for row in verdicts if row["kind"] == "score" and row["value"] is not None]
    return f"Mean score {fmean(scores):.1f}" if scores else "No score"
