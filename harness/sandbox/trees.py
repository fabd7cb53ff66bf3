"""Files in a folder that sandboxed code has written. No link in it is ever followed.

No process outlives its sandbox, so nothing changes between a check and its use. The walking is left to find, cp and
rm, which cope with any depth.
"""

import stat
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path, PurePosixPath

from core.errors import RuleError

MOST_BYTES = 50_000_000


@contextmanager
def scratch() -> Iterator[Path]:
    """A private, empty folder, removed afterwards whatever was left in it."""
    folder = Path(tempfile.mkdtemp(prefix="jurybox-sandbox-"))
    try:
        yield folder
    finally:
        _delete(folder)


def read_file(root: Path, name: str, *, most_bytes: int = MOST_BYTES) -> bytes | None:
    """None unless it is a plain file of at most that size, with no link on the way to it."""
    path = _reach(root, name)
    if path is None or not stat.S_ISREG(_mode(path)) or path.stat().st_size > most_bytes:
        return None
    return path.read_bytes()


def write_file(root: Path, name: str, content: bytes, *, executable: bool = False) -> None:
    """Whatever is in the way, link or folder, is replaced."""
    path = _clear(root, name)
    path.write_bytes(content)
    path.chmod(0o755 if executable else 0o644)


def remove(root: Path, name: str) -> None:
    if path := _reach(root, name):
        _delete(path)


def copy_path(source: Path, target: Path, name: str) -> None:
    """Make the file or folder `name` in `target` what it is in `source`, absent included. Links stay links."""
    path = _reach(source, name)
    if path is None or not _mode(path):
        remove(target, name)
    else:
        _copy(path, _clear(target, name))


def copy_tree(source: Path, target: Path) -> None:
    """Make `target` an exact copy of `source`. Links stay links."""
    _delete(target)
    target.parent.mkdir(parents=True, exist_ok=True)
    _copy(source.resolve(), target)


def reclaim(folders: Sequence[Path]) -> None:
    """Give back the permissions that our side needs, and drop pipes, sockets and set-id bits."""
    rules = (
        "-type d ! -perm -u+rwx -exec chmod u+rwx {} ; "
        "-o -type f ( ! -perm -u+r -o -perm /6000 ) -execdir chmod u+r,ug-s {} + "
        "-o ! -type d ! -type f ! -type l -execdir rm -f {} +"
    )
    _run("find", *folders, *rules.split(), check=False)


def sizes(folders: Sequence[Path]) -> list[int]:
    return [int(size) for size in _run("find", *folders, "-printf", r"%s\n", check=False).split()]


def _parts(name: str) -> tuple[str, ...]:
    path = PurePosixPath(name)
    if path.is_absolute() or not path.parts or ".." in path.parts or "\0" in name:
        raise RuleError(f"{name!r} is not a path inside the workspace.")
    return path.parts


def _mode(path: Path) -> int:
    try:
        return path.lstat().st_mode
    except FileNotFoundError:
        return 0


def _reach(root: Path, name: str) -> Path | None:
    *folders, last = _parts(name)
    for folder in folders:
        root /= folder
        if not stat.S_ISDIR(_mode(root)):
            return None
    return root / last


def _clear(root: Path, name: str) -> Path:
    *folders, last = _parts(name)
    for folder in folders:
        root /= folder
        if not stat.S_ISDIR(_mode(root)):
            root.unlink(missing_ok=True)
            root.mkdir()
    _delete(root / last)
    return root / last


def _delete(path: Path) -> None:
    if stat.S_ISDIR(_mode(path)):
        _run("chmod", "-R", "u+rwX", path, check=False)
        _run("rm", "-rf", path)
    else:
        path.unlink(missing_ok=True)


def _copy(source: Path, target: Path) -> None:
    _run("cp", "-RPT", "--preserve=mode,timestamps", source, target)


def _run(*words: str | Path, check: bool = True) -> bytes:
    command = [word.absolute() if isinstance(word, Path) else word for word in words]
    done = subprocess.run(command, capture_output=True, env={"PATH": "/usr/bin:/bin"}, check=False)
    if check and done.returncode:
        raise RuleError(f"The workspace could not be handled. {done.stderr.decode(errors='replace')[-200:].strip()}")
    return done.stdout
