"""What a sandbox sees of this machine: the system's programs, the toolchains, and what its caller names."""

import os
import shutil
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from platformdirs import user_data_path

WORKSPACE = "/app"
IN_MEMORY = ("/tmp", "/dev/shm")
SYSTEM = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64")
SYSTEM_SETTINGS = ("ld.so.cache", "alternatives", "localtime", "mime.types", "protocols", "services", "java*")
NETWORK_SETTINGS = ("resolv.conf", "hosts", "ssl/certs", "ssl/cert.pem", "pki/tls/certs", "pki/ca-trust")


@dataclass(frozen=True)
class Mount:
    source: Path
    target: str  # where it appears inside
    writable: bool = False


def toolchains() -> list[Path]:
    """This Python, the operator's folders and the node on the path. Each `bin` among them goes on the path."""
    named = [Path(name.strip()).expanduser() for name in os.getenv("JURYBOX_SANDBOX_TOOLS", "").split(",") if name]
    found = [Path(sys.prefix), *named]
    if node := shutil.which("node"):
        program = Path(node).resolve()
        # Its folder is taken only when it is node's own, never a home or ~/.local.
        is_own = (program.parents[1] / "include/node").is_dir() and "node" in str(program.parents[1])
        found.append(program.parents[1] if is_own else program)
    folders = [each for folder in found for each in with_base_python(folder.absolute())]
    return [folder for folder in dict.fromkeys(folders) if folder.exists() and str(folder) not in ("/", *SYSTEM)]


def with_base_python(folder: Path) -> list[Path]:
    """A virtual environment holds links to the Python that made it."""
    settings = folder / "pyvenv.cfg"
    if not settings.is_file():
        return [folder]
    pairs = (line.partition("=") for line in settings.read_text().splitlines())
    homes = [Path(value.strip()) for key, _, value in pairs if key.strip() == "home"]
    bases = [home.parent for home in homes if any(home.parent.glob("lib*/python3*/os.py"))]
    return [folder, *bases, (folder / "bin/python").resolve().parents[1]]


def search_path(tools: Iterable[Path]) -> str:
    folders = [str(tool.parent if tool.is_file() else tool / "bin") for tool in tools]
    return ":".join(dict.fromkeys([*folders, "/usr/local/bin", "/usr/bin", "/bin"]))


def system_mounts(*, network: bool) -> list[Mount]:
    patterns = SYSTEM_SETTINGS + (NETWORK_SETTINGS if network else ())
    paths = [*map(Path, SYSTEM), *(path for pattern in patterns for path in Path("/etc").glob(pattern))]
    return [Mount(path, str(path)) for path in paths if path.exists()]


def data_folders() -> list[Path]:
    named = os.getenv("JURYBOX_DATA_DIR")
    return [user_data_path("jurybox", appauthor=False), *([Path(named).expanduser()] if named else [])]


def mount_options(mounts: Sequence[Mount], hidden: Iterable[Path]) -> list[str]:
    """Each mount, followed by a cover over whatever hidden path lies within it."""
    secrets = {path.resolve() for path in hidden if os.access(path, os.F_OK)}
    outermost = sorted(path for path in secrets if not secrets.intersection(path.parents))
    options: list[str] = []
    covers: list[str] = []
    for mount in sorted(mounts, key=lambda mount: len(Path(mount.target).parts)):
        source = mount.source.resolve()
        options += ["--bind" if mount.writable else "--ro-bind", str(source), mount.target]
        for secret in (path for path in outermost if source in path.parents):
            target = str(mount.target / secret.relative_to(source))
            options += ["--tmpfs", target] if secret.is_dir() else ["--ro-bind", os.devnull, target]
            covers += ["--remount-ro", target] if secret.is_dir() else []
    return options + covers
