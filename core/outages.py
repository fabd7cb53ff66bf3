"""Tells a failure of something that we depend on from a bug, so that people read what happened and can try again."""

import errno
from collections.abc import Iterator

from django.db import InterfaceError, OperationalError

DISK_FULL = "The server's disk is full, so this was not stored. Tell whoever runs this installation, then try again."
DATABASE_DOWN = "The database is not answering just now. Try again in a minute."
REDIS_DOWN = "A service that Jurybox needs, Redis, is not answering just now. Try again in a minute."
STORAGE_DOWN = "The file storage is not answering just now. Try again in a minute."

_POSTGRES_DISK_FULL = "53100"


def _with_causes(error: BaseException | None) -> Iterator[BaseException]:
    """Tidying up after a failure often fails too, and hides it."""
    while error:
        yield error
        error = error.__context__


def is_disk_full(error: BaseException | None) -> bool:
    return any(
        getattr(cause, "errno", None) in (errno.ENOSPC, errno.EDQUOT)
        # With no room for its index, SQLite cannot even open the write-ahead log.
        or getattr(cause, "sqlite_errorname", "") in ("SQLITE_FULL", "SQLITE_IOERR_SHMSIZE")
        or getattr(cause, "sqlstate", "") == _POSTGRES_DISK_FULL
        for cause in _with_causes(error)
    )


def outage_behind(error: BaseException | None) -> str | None:
    """What to tell the user, or None for a bug."""
    if is_disk_full(error):
        return DISK_FULL
    for cause in _with_causes(error):
        # SQLite also calls a faulty query an operational error.
        is_query = getattr(cause.__cause__, "sqlite_errorname", "") == "SQLITE_ERROR"
        if isinstance(cause, OperationalError | InterfaceError) and not is_query:
            return DATABASE_DOWN
        if type(cause).__module__ == "redis.exceptions":  # by name, since embedded mode lacks the package
            return REDIS_DOWN
        if type(cause).__module__ in ("botocore.exceptions", "botocore.errorfactory"):
            return STORAGE_DOWN
    return None
