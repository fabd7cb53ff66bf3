"""Where an installation keeps its database, files and key. Importable before Django is set up."""

import os
import secrets
from pathlib import Path

from platformdirs import user_data_path

DEMO_MARKER = "demo.json"
DEMO_TOOLS = "simulated-agents"  # the one part of the demo's folder that its sandboxes read


def default_folder(name: str = "data") -> Path:
    return user_data_path("jurybox", appauthor=False) / name


def stored_secret(folder: Path) -> str:
    """Return the folder's secret key, which is made on first use."""
    path = folder / "secret.key"
    if not path.exists():
        # Linking a finished file into place lets two processes start at once and agree on one key.
        draft = folder / f"secret.{os.getpid()}"
        draft.touch(mode=0o600)
        draft.write_text(secrets.token_urlsafe(50))
        try:
            os.link(draft, path)
        except FileExistsError:
            pass
        finally:
            draft.unlink()
    return path.read_text().strip()
