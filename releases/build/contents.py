"""Joins a round's parts into its data files and its index, and notes what a correction changed."""

from collections import Counter
from typing import Any

import orjson

from core import bulk
from releases.archive import flat_files, layout
from releases.archive.parts import INDEXED, Entry, Part, Totals
from releases.archive.tables import CHANGES, FLAT_TABLES, TASK_TABLES, Row
from releases.archive.writer import ArchiveWriter, json_lines
from releases.models import Release, ReleasedTask

_FACTS = (*INDEXED, "outcome", "traces_digest")


class Contents:
    def __init__(self, writer: ArchiveWriter, release: Release) -> None:
        self._writer, self._release = writer, release
        self.totals = Totals()
        self.changes: list[Row] = []
        for table in FLAT_TABLES:
            writer.append(layout.table_path(table.name), b"", 0)
            writer.growing_file(layout.csv_path(table.name)).write(flat_files.csv_header(table))
        with_parquet = FLAT_TABLES if flat_files.has_parquet() else ()
        self._parquet = {table.name: flat_files.open_parquet(writer, table) for table in with_parquet}

    def write(self, part: Part) -> dict[str, int]:
        """Return where the part starts in each JSON lines file."""
        for name, rows in part.csv.items():
            self._writer.growing_file(layout.csv_path(name)).write(rows)
        for name, batch in part.arrow.items():
            self._parquet[name].write_batch(batch)
        self._writer.append_traces(b"".join(part.trajectories), len(part.trajectories))
        self.totals.add(part.totals)
        return {path: self._writer.append(path, *lines) for path, lines in part.lines.items()}

    def index(self, entries: list[Entry], starts: dict[str, int]) -> None:
        start_of = {table.name: starts[layout.table_path(table.name)] for table in TASK_TABLES}
        changes, rows = self._compare(entries), []
        for entry in entries:
            parts = {name: (start_of[name] + at, size, digest) for name, (at, size, digest) in entry.parts.items()}
            change = changes.get(entry.facts["task_id"], "")
            rows.append((*map(entry.facts.get, _FACTS), change, orjson.dumps(parts).decode()))
        bulk.insert(ReleasedTask(release=self._release), (*_FACTS, "change", "parts"), rows)

    def close(self) -> None:
        """Call it once the whole index is stored."""
        if previous := self._release.supersedes:
            gone = previous.tasks.exclude(task__in=self._release.tasks.values("task")).order_by("task")
            self.changes += [{"task_id": pk, "change": "removed", "tables": []} for (pk,) in gone.values_list("task")]
        last = Part()
        last.add_table(CHANGES, self.changes, json_lines(self.changes))
        self.write(last)
        for file in self._parquet.values():
            file.close()
        self._writer.pack_growing_files()

    def changed_tables(self) -> Counter[str]:
        return Counter(table for change in self.changes for table in change["tables"])

    def _compare(self, entries: list[Entry]) -> dict[int, str]:
        """Return how each task that differs from the superseded release does so."""
        if not (previous := self._release.supersedes):
            return {}
        now = {entry.facts["task_id"]: _digests(entry.parts, entry.facts["traces_digest"]) for entry in entries}
        earlier = previous.tasks.filter(task__among=now).values_list("task", "parts", "traces_digest")
        before = {task_id: _digests(parts, traces) for task_id, parts, traces in earlier}
        changes = {}
        for task_id, new in now.items():
            if (old := before.get(task_id)) != new:
                changes[task_id] = "added" if old is None else "changed"
                tables = sorted(name for name in {*new, *old} if new.get(name) != old.get(name)) if old else []
                self.changes.append({"task_id": task_id, "change": changes[task_id], "tables": tables})
        return changes


def _digests(parts: dict[str, Any], traces_digest: str) -> dict[str, str]:
    return {table: part[-1] for table, part in parts.items()} | {"traces": traces_digest}
