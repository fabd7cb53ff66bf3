"""Where an installation keeps its database, files and key. Importable before Django is set up."""

import os
import secrets
from contextlib import suppress
from pathlib import Path

from platformdirs import user_data_path

KEY_FILE = "secret.key"
DEMO_MARKER = "demo.json"
DEMO_TOOLS = "simulated-agents"  # the one part of the demo's folder that its sandboxes read


def default_folder(name: str = "data") -> Path:
    return user_data_path("jurybox", appauthor=False) / name


def stored_secrets(folder: Path) -> list[str]:
    """The folder's secret key, which is made on first use, then any older ones that came with a backup."""
    if not (folder / KEY_FILE).exists():
        store_secrets(folder, [secrets.token_urlsafe(50)])
    return (folder / KEY_FILE).read_text().strip().splitlines()


def store_secrets(folder: Path, keys: list[str]) -> None:
    """A key that is there already stays."""
    # Linking a finished file into place lets two processes start at once and agree on one key.
    draft = folder / f"secret.{os.getpid()}"
    draft.touch(mode=0o600)
    try:
        with draft.open("w") as file:
            print(*keys, sep="\n", file=file, flush=True)
            os.fsync(file.fileno())
        with suppress(FileExistsError):
            os.link(draft, folder / KEY_FILE)
    finally:
        draft.unlink()
