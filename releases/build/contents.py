"""Writes a round's data files, and keeps count of what went into them."""

import hashlib
from collections import Counter, defaultdict
from statistics import fmean
from typing import Any

from releases.archive import layout
from releases.archive.flat_files import FlatFiles
from releases.archive.tables import CHANGES, FLAT_TABLES, TASK_TABLES, Row, Rows
from releases.archive.training import TrainingViews
from releases.archive.writer import ArchiveWriter, json_lines
from releases.build.rows import TaskData
from releases.models import Release, ReleasedTask
from scoring.models import RubricVersion
from traces.formats.atif_writer import NAMESPACE, to_atif

DIGEST_LENGTH = 16  # enough to notice a change between two versions
MIX = ("stack", "category", "difficulty", "origin", "rights", "split", "settled_by")


class Contents:
    def __init__(self, writer: ArchiveWriter, release: Release, rubric: RubricVersion) -> None:
        self._writer, self._release = writer, release
        self._tables = {table.name: FlatFiles(writer, table) for table in FLAT_TABLES}
        level_counts = {dimension.key: len(dimension.levels) for dimension in rubric.dimensions.all()}
        self.training = TrainingViews(level_counts, rubric.number)
        self.mix: dict[str, Counter[Any]] = {name: Counter() for name in MIX}
        self.reviewed_tasks = 0
        self.outcomes: dict[str, Counter[str]] = defaultdict(Counter)  # by arm
        self.judgments: Counter[tuple[Any, ...]] = Counter()  # by expert, tier, experience, role and blindness
        self.changes: Counter[str] = Counter()
        self.changed_tables: Counter[str] = Counter()

    def add(self, batch: list[TaskData]) -> list[ReleasedTask]:
        """Return the batch's entries in the index."""
        entries = [self._add_task(task) for task in batch]
        if previous := self._release.supersedes:
            earlier = previous.tasks.filter(task__in=[entry.task_id for entry in entries])
            before = {entry.task_id: _digests(entry) for entry in earlier}
            for entry in entries:
                self._compare(entry, before.get(entry.task_id))
        return entries

    def close(self) -> None:
        """Call it once the whole index is stored."""
        if previous := self._release.supersedes:
            gone = previous.tasks.exclude(task__in=self._release.tasks.values("task")).order_by("task")
            for task_id in gone.values_list("task", flat=True):
                self._note_change(task_id, "removed", [])
        for table in self._tables.values():
            table.close()
        self._writer.pack_growing_files()

    def _add_task(self, data: TaskData) -> ReleasedTask:
        rows, task = data.rows, data.rows["tasks"][0]
        parts, traces = {}, hashlib.sha256()
        for table in TASK_TABLES:
            if rows[table.name]:
                span, lines = self._tables[table.name].add(rows[table.name])
                parts[table.name] = [span.offset, span.length, _digest(lines)]
        for run in rows["runs"]:
            self.outcomes[run["arm"]][run["outcome"]] += 1
            if trace := data.traces.get(run["run_id"]):
                trajectory = to_atif(trace) | {"trajectory_id": run["trajectory_id"]}
                trajectory["extra"][NAMESPACE] |= {name: run[name] for name in ("task_id", "run_id", "arm")}
                line = json_lines([trajectory])
                self._writer.append_trace(line)
                traces.update(line)
        for view, row in self.training.rows_for(rows, data.traces):
            self._writer.append(layout.view_path(view, task["split"]), json_lines([row]))
        self._count(task, rows)
        return ReleasedTask(
            release_id=self._release.pk,
            **{name: task[name] for name in ("task_id", "title", "stack", "category", "difficulty", "settled_by")},
            outcome=_outcome(rows["verdicts"]),
            parts=parts,
            traces_digest=traces.hexdigest()[:DIGEST_LENGTH],
        )

    def _count(self, task: Row, rows: Rows) -> None:
        self.reviewed_tasks += task["is_reviewed"]
        for name, counts in self.mix.items():
            counts[task[name]] += 1
        for row in rows["judgments"]:
            if row["is_final"]:
                self.judgments[row["expert"], row["tier"], row["experience"], row["role"], row["is_blind"]] += 1

    def _compare(self, entry: ReleasedTask, before: dict[str, Any] | None) -> None:
        now = _digests(entry)
        if before != now:
            entry.change = "added" if before is None else "changed"
            tables = sorted(name for name in {*now, *before} if now.get(name) != before.get(name)) if before else []
            self._note_change(entry.task_id, entry.change, tables)

    def _note_change(self, task_id: int, change: str, tables: list[str]) -> None:
        self._tables[CHANGES.name].add([{"task_id": task_id, "change": change, "tables": tables}])
        self.changes[change] += 1
        self.changed_tables.update(tables)


def _digest(lines: bytes) -> str:
    return hashlib.sha256(lines).hexdigest()[:DIGEST_LENGTH]


def _digests(entry: ReleasedTask) -> dict[str, Any]:
    return {table: part[-1] for table, part in entry.parts.items()} | {"traces": entry.traces_digest}


def _outcome(verdicts: list[Row]) -> str:
    if ranks := [row for row in verdicts if row["kind"] == "rank" and row["dimension"] is None]:
        best = [row["arm"] for row in ranks if row["value"] == 1]
        if len(best) < len(ranks):
            return f"Preferred: {' and '.join(best)}"
        return f"Same: {ranks[0]['tie'].replace('_', ' ')}" if ranks[0]["tie"] else "Same"
    scores = [row["value"] for row in verdicts if row["kind"] == "score" and row["value"] is not None]
    return f"Mean score {fmean(scores):.1f}" if scores else "No score"
