"""Which changed functions each test file ran, from V8's own counters. `node --test` gives each file a process."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import accumulate
from typing import Any
from urllib.parse import unquote

from harness.curation.changes import FileChange, text_of
from harness.curation.junit import ELSEWHERE, Case
from harness.curation.paths import is_test_program
from harness.sandbox import WORKSPACE


def with_node_calls(cases: dict[str, Case], reports: list[bytes], watch: Sequence[FileChange]) -> dict[str, Case]:
    calls: dict[str, set[str]] = defaultdict(set)
    for report in reports:
        with suppress(ValueError, LookupError, TypeError, AttributeError, RecursionError):  # the tests wrote it
            scripts = {
                unquote(script["url"]).removeprefix(f"file://{WORKSPACE}/"): script["functions"]
                for script in json.loads(report)["result"]
            }
            ran = {name for file in watch if file.path in scripts for name in _ran(file, scripts[file.path])}
            for path in [path for path in scripts if is_test_program(path)] or [ELSEWHERE]:
                calls[path] |= ran
    # A process that is no test file was started by one of them.
    unseen = {ELSEWHERE} if calls.get(ELSEWHERE) else set()
    return {
        test: replace(case, calls=frozenset(calls[case.place] | unseen)) if case.place in calls else case
        for test, case in cases.items()
    }


def _ran(file: FileChange, functions: list[dict[str, Any]]) -> Iterator[str]:
    lines = text_of(file.new).split("\n")
    ends = list(accumulate(len(line.encode("utf-16-le")) // 2 + 1 for line in lines))  # V8 counts in UTF-16
    for number in file.changed_line_numbers:
        start, end = ends[number - 1] if number else 0, ends[number]
        spans = [(function["functionName"], function["ranges"][0]) for function in functions]
        touching = [(name, span) for name, span in spans if span["startOffset"] < end and start < span["endOffset"]]
        name, span = min(touching, key=lambda each: each[1]["endOffset"] - each[1]["startOffset"], default=("", None))
        if span is None or (span["startOffset"] == 0 and not name):  # the module itself, which importing runs
            yield ELSEWHERE
        elif span["count"]:
            yield name or "(anonymous)"
        elif start <= span["startOffset"] and not name:  # a callback that never ran, on a line that may have
            yield ELSEWHERE
