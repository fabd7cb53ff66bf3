"""A task as plain data: everything needed to lay it out and grade it, with no repository."""

import tarfile
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from harness.curation.paths import PROGRAMS, suffix_of

MOST_SOURCE_BYTES = 1_000_000


@dataclass(frozen=True)
class Commands:
    """Shell commands, run at the top of the tree."""

    test: str = "pytest"
    setup: str = ""  # before every run of the tests, with no network
    install: str = ""  # once, on the starting tree, with the network
    seconds: int = 600  # for each of them


@dataclass(frozen=True)
class Snapshot:
    """A `.tar.gz` of one revision, with no history."""

    path: Path

    @cached_property
    def sources(self) -> dict[str, bytes]:
        """Every path, with the content of programs and project files. It is read in place."""
        sources = {}
        with tarfile.open(self.path) as archive:
            for member in (member for member in archive if not member.isdir()):
                is_source = suffix_of(member.name) in {*PROGRAMS, ".toml"} or member.name.endswith("package.json")
                wanted = is_source and member.isfile() and member.size <= MOST_SOURCE_BYTES
                file = archive.extractfile(member) if wanted else None
                sources[member.name] = file.read() if file else b""
        return sources


@dataclass(frozen=True)
class TaskSpec:
    """starting tree + reference_patch + test_patch = the snapshot, which is the solved tree."""

    prompt: str
    revision: str
    snapshot: Snapshot
    reference_patch: bytes
    test_patch: bytes  # the hidden tests
    commands: Commands
    changed_files: list[str]  # by the reference
    test_files: list[str] = field(default_factory=list)  # those to run
    fail_to_pass: list[str] = field(default_factory=list)
    pass_to_pass: list[str] = field(default_factory=list)
