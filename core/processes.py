"""Spreads a long job over several cores."""

import os
import pickle
import signal
import sys
import threading
import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from itertools import cycle, islice
from typing import IO, Any, NoReturn, TypeVar

from django.conf import settings
from django.db import connection

from core.errors import RuleError
from core.outbox import heartbeat_paused

Item = TypeVar("Item")
Result = TypeVar("Result")


@contextmanager
def in_parallel(work: Callable[[Item], Result], items: Sequence[Item]) -> Iterator[Iterator[Result]]:
    """The results in order, each made only shortly before it is taken. `work` may read the database.

    It forks by itself because Celery's processes may not start a `multiprocessing` pool. Where a fork is unsafe (among
    threads, as in embedded mode) or could not see this transaction's rows, the work is done here.
    """
    count = min(settings.JOB_PROCESSES, len(items))
    with ExitStack() as cleanup:
        readers: list[IO[bytes]] = []
        if count > 1 and sys.platform == "linux" and not connection.in_atomic_block:
            with heartbeat_paused():
                if threading.active_count() == 1:
                    readers = _fork([map(work, items[first::count]) for first in range(count)], cleanup)
        yield map(_receive, islice(cycle(readers), len(items))) if readers else map(work, items)


def _fork(shares: list[Iterator[Any]], cleanup: ExitStack) -> list[IO[bytes]]:
    connection.close()  # each process opens its own
    readers: list[IO[bytes]] = []
    for share in shares:
        reader, writer = os.pipe()
        readers.append(cleanup.enter_context(os.fdopen(reader, "rb")))
        with os.fdopen(writer, "wb") as output:
            if not (child := os.fork()):
                _serve(share, output, readers)
        cleanup.callback(os.waitpid, child, 0)
        cleanup.callback(os.kill, child, signal.SIGKILL)
    return readers


def _serve(results: Iterator[Any], output: IO[bytes], readers: list[IO[bytes]]) -> NoReturn:
    try:
        for reader in readers:
            reader.close()  # so that sending fails, and this process ends, if its parent is killed
        for result in _with_failure(results):
            pickle.dump(result, output, pickle.HIGHEST_PROTOCOL)
            output.flush()
            del result  # before the next one is made
        connection.close()
    finally:
        os._exit(0)


def _with_failure(results: Iterator[Any]) -> Iterator[Any]:
    try:
        yield from results
    except RuleError as refusal:
        yield refusal
    except Exception as error:
        # As in the outbox, an error's own message may quote a trace.
        yield ChildProcessError("".join(traceback.format_tb(error.__traceback__)) + type(error).__name__)


def _receive(reader: IO[bytes]) -> Any:
    if isinstance(result := pickle.load(reader), Exception):
        raise result
    return result
