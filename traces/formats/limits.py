"""How large an upload may be, and the refusals."""

from dataclasses import dataclass

from core.errors import RuleError

MEGABYTE = 1_000_000


class TraceError(RuleError):
    """A file that we cannot read as a trace. The message never quotes the file."""

    def __init__(self, message: str, *, code: str = "unreadable_trace") -> None:
        super().__init__(message, code=code)


def briefly(refusal: RuleError) -> str:
    """For a list of many files, which should not repeat the names of all the formats."""
    return refusal.message.partition(" We read: ")[0]


class LimitError(TraceError):
    def __init__(self, excess: str) -> None:
        super().__init__(f"{excess} Upload one shorter session at a time.", code="trace_too_large")


@dataclass(frozen=True)
class Limits:
    upload_bytes: int = 200 * MEGABYTE
    unpacked_bytes: int = 500 * MEGABYTE
    steps: int = 50_000
    json_depth: int = 200
    json_containers: int = 3_000_000  # in one document or line
    files: int = 100_000  # in a folder or an archive


@dataclass
class Budget:
    """What one upload has used so far, over all its files and traces."""

    limits: Limits
    unpacked_bytes: int = 0
    steps: int = 0
    files: int = 0

    def check_upload(self, size: int) -> None:
        if size > self.limits.upload_bytes:
            raise LimitError(f"The upload is larger than the limit of {_size(self.limits.upload_bytes)}.")

    def spend_unpacked(self, size: int) -> None:
        self.unpacked_bytes += size
        if self.unpacked_bytes > self.limits.unpacked_bytes:
            raise LimitError(f"The archive unpacks to more than the limit of {_size(self.limits.unpacked_bytes)}.")

    def spend_file(self) -> None:
        self.files += 1
        if self.files > self.limits.files:
            raise LimitError(f"The upload holds more than the limit of {self.limits.files:,} files.")

    def spend_step(self) -> None:
        self.steps += 1
        if self.steps > self.limits.steps:
            raise LimitError(f"The upload holds more than the limit of {self.limits.steps:,} steps.")


def _size(size: int) -> str:
    return f"{size // MEGABYTE} MB" if size % MEGABYTE == 0 else f"{size:,} bytes"
