"""A private clone of a repository. Git runs only in the sandbox, so the source's hooks and settings reach nothing."""

import io
import os
import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath

from core.errors import RuleError
from harness.curation.changes import Change, FileChange
from harness.curation.stages import Cause, Rejection
from harness.sandbox import Limits, Mount, Result, Sandbox, trees

MOST_BYTES = 500_000_000
MOST_CHANGED_FILES = 2000
SETTINGS = b"""
[safe]
directory = *
[user]
name = Jurybox
email = jurybox@localhost
[core]
hooksPath = /dev/null
[merge]
directoryRenames = true
renameLimit = 20000
[gc]
auto = 0
"""
# Files stay byte for byte as they were committed, and tests marked `export-ignore` stay in archives.
ATTRIBUTES = b"* -text -ident -filter -export-ignore -export-subst !working-tree-encoding !diff !merge\n"


def run_git(sandbox: Sandbox, workspace: Path, *words: str, stdin: bytes = b"") -> Result:
    result = sandbox.run(["git", "--literal-pathspecs", *words], workspace=workspace, stdin=stdin)
    if result.exit_status == 127:
        raise RuleError("Curation needs git. Install it with `apt install git` or `dnf install git`.")
    return result


def git_folders(path: Path) -> list[Path]:
    """The path, and for a linked working tree the folder that holds its history."""
    pointer = trees.read_file(path, ".git", most_bytes=5000) if path.is_dir() else None
    if not pointer or not pointer.startswith(b"gitdir: ") or b"\0" in pointer:
        return [path]
    folder = (path / os.fsdecode(pointer.removeprefix(b"gitdir: ").strip())).resolve()
    folder = folder.parents[1] if folder.parent.name == "worktrees" else folder
    return [path, folder] if (folder / "objects").is_dir() else [path]


class Clone:
    def __init__(self, folder: Path, sources: list[Path]) -> None:
        self.folder = folder / "clone"
        self.folder.mkdir()
        trees.write_file(folder, "settings", SETTINGS)
        self._sandbox = Sandbox(
            limits=Limits(output_bytes=MOST_BYTES),
            variables={"GIT_CONFIG_GLOBAL": "/jurybox/gitconfig"},
            mounts=[Mount(folder / "settings", "/jurybox/gitconfig"), *(Mount(path, f"{path}") for path in sources)],
            tools=(),
        )

    def attempt(self, *words: str, stdin: bytes = b"") -> Result:
        return run_git(self._sandbox, self.folder, *words, stdin=stdin)

    def git(self, *words: str, stdin: bytes = b"") -> bytes:
        result = self.attempt(*words, stdin=stdin)
        if not result.ok:
            cause = f"It passed the {result.limit} limit." if result.limit else result.stderr.decode(errors="replace")
            raise RuleError(f"git {words[0]} failed on this repository. {cause.strip()[-300:]}")
        return result.stdout

    def text(self, *words: str) -> str:
        return self.git(*words).decode(errors="replace").strip()

    def paths(self, command: str, *words: str) -> list[str]:
        return [os.fsdecode(path) for path in self.git(command, "-z", *words).split(b"\0") if path]

    def find(self, name: str) -> str | None:
        if "\0" in name:
            return None
        result = self.attempt("rev-parse", "--verify", "--quiet", "--end-of-options", f"{name}^{{commit}}")
        return result.stdout.decode().strip() if result.ok else None

    def resolve(self, name: str) -> str:
        if commit := self.find(name):
            return commit
        raise RuleError(f"The repository has no commit {name[:100]!r}, or more than one starts that way.")

    def tip(self, branch: str = "") -> str:
        """The current code. A bundle made from a branch's name has no HEAD."""
        if branch:
            return self.resolve(branch)
        if commit := self.find("HEAD") or self.find("main") or self.find("master"):
            return commit
        branches = self.text("for-each-ref", "--format=%(objectname)", "refs/heads").split()
        if len(branches) != 1:
            raise RuleError("Name the branch to curate on." if branches else "The repository has no commits.")
        return branches[0]

    def contains(self, tip: str, commit: str) -> bool:
        return self.attempt("merge-base", "--is-ancestor", commit, tip).ok

    def change(self, commit: str) -> Change:
        """What a commit did to its first parent, which for a merge is everything that it brought in."""
        parents, _, message = self.text("log", "-1", "--format=:%P%n%B", commit).partition("\n")
        if parents == ":":
            raise Rejection(Cause.NO_CHANGE, "The commit has no parent here: it is the first, or the clone is shallow.")
        merged = self.text("rev-list", "--max-count=1000", f"{commit}^..{commit}").split() if " " in parents else []
        return Change(commit, message, self.files_between(f"{commit}^", commit), tuple(merged))

    def files_between(self, old: str, new: str) -> list[FileChange]:
        fields = self.paths("diff-tree", "-r", "--no-renames", "--ignore-submodules", old, new)
        if len(fields) > 2 * MOST_CHANGED_FILES:
            raise RuleError(f"A change touches at most {MOST_CHANGED_FILES:,} files.")
        names = "".join(f"{name}\n" for line in fields[::2] for name in line.split()[2:4])
        blobs = io.BytesIO(self.git("cat-file", "--batch", stdin=names.encode()))

        def next_blob() -> bytes | None:
            size = blobs.readline().split()[-1]
            return blobs.read(int(size) + 1)[:-1] if size.isdigit() else None

        return [FileChange(path, next_blob(), next_blob()) for path in fields[1::2]]

    def patch(self, old: str, new: str, paths: list[str]) -> bytes:
        return self.git("diff-tree", "-r", "--binary", "--no-renames", old, new, "--", *paths) if paths else b""

    def archive(self, commit: str, target: Path) -> None:
        target.write_bytes(self.git("archive", "--format=tar.gz", commit))


@contextmanager
def cloned(source: Path) -> Iterator[Clone]:
    """`source` is a repository's folder or a git bundle. It is only read, and uncommitted work is left out."""
    source = source.resolve()
    with trees.scratch() as folder:
        clone = Clone(folder, git_folders(source))
        result = clone.attempt("clone", "--quiet", "--mirror", "--shared", "--template=", "--", str(source), ".git")
        if not result.ok:
            cause = " ".join(result.tail(300).replace(str(source), source.name).split())
            raise RuleError(f"This is not the top of a git repository, nor a bundle of a whole history. {cause}")
        clone.git("config", "core.bare", "false")
        trees.write_file(clone.folder, ".git/info/attributes", ATTRIBUTES)
        yield clone


@contextmanager
def from_snapshot(snapshot: Path, diff: str) -> Iterator[Clone]:
    """Two commits: the code before the change, and after it. The ZIP may hold either."""
    with trees.scratch() as folder:
        clone = Clone(folder, [])
        clone.git("init", "--quiet", "--template=")
        trees.write_file(clone.folder, ".git/info/attributes", ATTRIBUTES)
        _unpack(snapshot, clone.folder, diff)
        patch = diff.encode() if diff.endswith("\n") else f"{diff}\n".encode()
        # A diff that went through a browser or a spreadsheet has lost its carriage returns.
        options = ["apply", "--whitespace=nowarn", "--ignore-whitespace"]
        options += [] if re.search(r"^(diff --git a/|--- a/|\+\+\+ b/)", diff, re.M) else [_depth(clone.folder, diff)]
        forward = clone.attempt(*options, "--check", stdin=patch)
        if not forward.ok and not clone.attempt(*options, "--reverse", stdin=patch).ok:
            raise Rejection(Cause.DOES_NOT_APPLY, f"The change does not apply to the snapshot. {forward.tail(300)}")
        _commit_all(clone)
        clone.git(*options, stdin=patch)
        _commit_all(clone)
        yield clone


def _commit_all(clone: Clone) -> None:
    clone.git("add", "--all", "--force")
    clone.git("commit", "--quiet", "--allow-empty", "--message=Snapshot")


def _named_files(diff: str) -> list[str]:
    return [name for name in re.findall(r"^(?:---|\+\+\+) (?:[ab]/)?([^\t\r\n]+)", diff, re.M) if name != "/dev/null"]


def _depth(folder: Path, diff: str) -> str:
    """For a diff that git did not write: whether its names start with a folder of their own."""
    return "-p0" if {path.name for path in folder.iterdir()} & {n.split("/")[0] for n in _named_files(diff)} else "-p1"


def _unpack(snapshot: Path, folder: Path, diff: str) -> None:
    try:
        with zipfile.ZipFile(snapshot) as archive:
            members = [member for member in archive.infolist() if not member.is_dir()]
            members = [m for m in members if not {".git", "__MACOSX"}.intersection(PurePosixPath(m.filename).parts)]
            # A code host's download wraps everything in one folder, which the diff does not name.
            tops = {"".join(member.filename.partition("/")[:2]) for member in members}
            top = tops.pop() if len(tops) == 1 else ""
            is_wrapper = top.endswith("/") and not any(name.startswith(top) for name in _named_files(diff))
            for member in members:
                name = member.filename.removeprefix(top if is_wrapper else "")
                trees.write_file(folder, name, archive.read(member), executable=bool(member.external_attr >> 16 & 64))
    except zipfile.BadZipFile:
        raise RuleError("The snapshot is not a ZIP that we can read.") from None
