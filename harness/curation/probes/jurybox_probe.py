"""A pytest plugin that runs in the sandbox, under the repository's own Python. It imports nothing of ours.

It writes the JUnit report, with each test's id and the changed functions that it ran.
"""

from __future__ import annotations

import json
import os
import signal
import sys
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest

PLAN = json.loads(Path(os.environ["JURYBOX_PLAN"]).read_text())
WORKSPACE = Path(PLAN["workspace"])
TARGETS = {(str(WORKSPACE / path), line, name.rpartition(".")[2]) for path, line, name in PLAN["functions"]}
TARGET_FILES = {path for path, _, _ in TARGETS}
# In a test's calls: changed code may have run where no single test can be credited with it.
ELSEWHERE = "*"
STARTS_A_PROCESS = {"subprocess.Popen", "os.fork", "os.system", "os.posix_spawn"}

calls: set[str] = set()
shared: set[str] = set()
session_config: list[Any] = []  # a repository's tests may run pytest themselves


class OnlyTheWorkspace:
    """A module that the change adds must not be found in an installed copy while the workspace lacks it."""

    @staticmethod
    def find_spec(name: str, path: Any = None, target: Any = None) -> None:
        if name in PLAN["modules"]:
            base = WORKSPACE / PLAN["modules"][name]
            if not base.is_dir() and not list(base.parent.glob(f"{base.name}.*")):
                raise ModuleNotFoundError(f"No module named {name!r}", name=name)


def trace(frame: Any, event: str, argument: Any) -> None:
    code = frame.f_code
    if code.co_filename in TARGET_FILES and (code.co_filename, code.co_firstlineno, code.co_name) in TARGETS:
        calls.add(code.co_name)


def watch() -> None:
    if TARGETS:
        threading.settrace(trace)
        sys.settrace(trace)


def path_of(node: Any) -> str:
    return os.path.relpath(getattr(node, "path", None) or node.fspath, WORKSPACE)


@pytest.hookimpl(tryfirst=True)
def pytest_configure(config: Any) -> None:
    if not session_config:
        session_config.append(config)
        config.option.xmlpath = PLAN["report"]
        config.option.maxfail = 0
        config.option.continue_on_collection_errors = True


@pytest.hookimpl(hookwrapper=True)
def pytest_make_collect_report(collector: Any) -> Iterator[None]:
    """Leave the other test files unread."""
    if collector.config in session_config and isinstance(collector, pytest.File):
        if PLAN["files"] and path_of(collector) not in PLAN["files"]:
            collector.collect = list  # type: ignore[method-assign]
        watch()
    yield


def pytest_collection_finish() -> None:
    shared.update(calls)


@pytest.hookimpl(hookwrapper=True)
def pytest_fixture_setup(fixturedef: Any) -> Iterator[None]:
    before = set(calls)
    yield
    if fixturedef.scope != "function":
        shared.update(calls - before)


def time_is_up(*_: Any) -> None:
    pytest.fail(f"The test took more than {PLAN['seconds']} seconds.")


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_call(item: Any) -> Iterator[None]:
    """A fault may be an endless loop, which should fail one test and not the whole run."""
    is_free = threading.current_thread() is threading.main_thread() and not signal.getitimer(signal.ITIMER_REAL)[0]
    if is_free:
        signal.signal(signal.SIGALRM, time_is_up)
        signal.alarm(PLAN["seconds"])
    yield
    if is_free:
        signal.alarm(0)


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_setup(item: Any) -> Iterator[None]:
    if item.config in session_config:
        os.environ.pop("PYTEST_PLUGINS", None)  # a pytest that a test starts is not ours to report on
        calls.clear()
        item.user_properties.append(("jurybox.id", "::".join([path_of(item), *item.nodeid.split("::", 1)[1:]])))
        watch()
    yield


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_teardown(item: Any) -> Iterator[None]:
    if TARGETS and item.config in session_config:
        unseen = {ELSEWHERE} if shared or sys.gettrace() is not trace else set()
        item.user_properties.append(("jurybox.calls", " ".join(calls | unseen)))
    yield


sys.meta_path.insert(0, OnlyTheWorkspace)
if TARGETS:
    sys.addaudithook(lambda event, _: calls.add(ELSEWHERE) if event in STARTS_A_PROCESS else None)
    watch()
