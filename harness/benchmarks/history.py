"""Git's record of a workspace, kept outside it, where the agent can neither read nor change it."""

from pathlib import Path

from core.errors import RuleError
from harness.curation.git import ATTRIBUTES, run_git
from harness.sandbox import WORKSPACE, Limit, Limits, Mount, Result, Sandbox, trees

RECORD = "/jurybox/record"
LEFT_OUT = b".venv/\nnode_modules/\n__pycache__/\n.pytest_cache/\n"
# With these fixed, the same tree always gives the same commit.
SIGNATURE = {
    f"GIT_{who}_{what}": value
    for who in ("AUTHOR", "COMMITTER")
    for what, value in {"NAME": "Jurybox", "EMAIL": "jurybox@localhost", "DATE": "2020-01-01T00:00:00Z"}.items()
}


class History:
    def __init__(self, workspace: Path, folder: Path) -> None:
        self.workspace, self.folder = workspace, folder

    def commit(self, *, everything: bool = False) -> str:
        """Record the tree as the only commit. Installed packages and caches stay out, unless `everything`."""
        self._require("init", "--quiet", "--template=", "--initial-branch=main")
        trees.write_file(self.folder, "git/info/attributes", ATTRIBUTES)
        trees.write_file(self.folder, "git/info/exclude", b"" if everything else LEFT_OUT)
        # Without the tree's own ignore rules, which may cover files that the repository tracks.
        paths = self._require("ls-files", "-z", "--others", f"--exclude-from={RECORD}/git/info/exclude")
        self._require("update-index", "--add", "-z", "--stdin", stdin=paths)
        self._require("-c", "maintenance.auto=false", "commit", "--quiet", "--allow-empty", "--message=Start")
        return self._require("rev-parse", "HEAD").decode().strip()

    def bundle(self) -> Path:
        self._require("bundle", "create", "--quiet", f"{RECORD}/start.bundle", "HEAD", "main")
        return self.folder / "start.bundle"

    def changes(self, most_bytes: int) -> tuple[bytes, str]:
        """The diff since the commit, and a sentence if it is not whole."""
        added = self._git("add", "--all", "--ignore-errors")
        shown = self._git("diff", "--cached", "--no-ext-diff", "HEAD", most_bytes=most_bytes)
        if shown.limit is Limit.OUTPUT:
            return shown.stdout, f"The diff is cut off after {most_bytes:,} bytes."
        cause = (added.stderr + shown.stderr).decode(errors="replace").strip()[:300]
        return shown.stdout, "" if added.ok and shown.ok else f"The diff may lack some files. {cause}"

    def _git(self, *words: str, stdin: bytes = b"", most_bytes: int = trees.MOST_BYTES) -> Result:
        sandbox = Sandbox(
            limits=Limits(output_bytes=most_bytes),
            variables={"GIT_DIR": f"{RECORD}/git", "GIT_WORK_TREE": WORKSPACE, **SIGNATURE},
            mounts=[Mount(self.folder, RECORD, writable=True)],
            tools=(),
        )
        return run_git(sandbox, self.workspace, *words, stdin=stdin)

    def _require(self, *words: str, stdin: bytes = b"") -> bytes:
        result = self._git(*words, stdin=stdin)
        if not result.ok:
            raise RuleError(f"The starting tree could not be recorded. {result.tail(300)}")
        return result.stdout
