"""`jurybox demo`."""

import json
import os
import secrets
import shutil
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import click

from core.errors import RuleError
from jurybox.cli.installation import data_dir_option, migrate, port_option, start_django
from jurybox.data_folder import DEMO_MARKER, default_folder

KEPT_WHEN_STARTING_AGAIN = {DEMO_MARKER, "secret.key", "server.lock"}


def _claim_folder(folder: Path) -> None:
    """Mark the folder as the demo's, and keep a real installation's settings from reaching it."""
    marker = folder / DEMO_MARKER
    try:
        if not marker.exists():
            if folder.exists() and any(folder.iterdir()):
                raise RuleError(f"{folder} holds other data. Give the demo an empty folder with --data-dir.")
            folder.mkdir(parents=True, exist_ok=True, mode=0o700)
            marker.touch(mode=0o600)
    except OSError as error:
        raise RuleError(f"Cannot use {folder}. {error.strerror}.") from None
    for name in ("DATABASE_URL", "REDIS_URL", "EMAIL_URL", "SECRET_KEY", "OLD_SECRET_KEYS", "PROXY_COUNT"):
        os.environ.pop(f"JURYBOX_{name}", None)
    for name in ("S3_URL", "S3_INBOX_URL", "S3_ENDPOINT"):
        os.environ.pop(f"JURYBOX_{name}", None)
    for name in ("ISSUER", "ONLY_DOMAINS"):
        os.environ.pop(f"JURYBOX_OIDC_{name}", None)


def _fill(folder: Path) -> dict[str, Any]:
    from django.db import connection

    from jurybox.demo.script import fill

    click.echo("Simulating experts at work. This is done once for each folder.", err=True)
    marker = folder / DEMO_MARKER
    marker.write_text("")  # so that a fill that is cut short starts again
    for path in folder.iterdir():
        if path.name not in KEPT_WHEN_STARTING_AGAIN:
            shutil.rmtree(path) if path.is_dir() and not path.is_symlink() else path.unlink()
    migrate()
    demo = fill(secrets.token_urlsafe(12))
    connection.close()
    facts = {"password": demo.password, "sign_ins": demo.sign_ins, "second_factors": demo.second_factors}
    marker.write_text(json.dumps(facts))
    return facts


def _show(facts: dict[str, Any]) -> None:
    from jurybox.demo.releasing import release_paths

    click.echo("The demo's people, arms and judgments are simulated. Sign in as:\n")
    for role, email in facts["sign_ins"].items():
        click.echo(f"  {role:<13} {email:<24} {facts['password']}")
    click.echo(
        "\nA restricted project. Same password, then a recovery code (each works once) or an app with the key:\n"
    )
    for role, factor in facts["second_factors"].items():
        click.echo(f"  {role:<13} {factor['email']:<24} codes {' '.join(factor['codes'])}  key {factor['key']}")
    click.echo("\nReleases, which `jurybox verify` checks:\n")
    for path in release_paths():
        click.echo(f"  {path}")


@click.command()
@data_dir_option
@port_option
@click.option("--traces", type=click.Path(exists=True, file_okay=False, path_type=Path), help="Judge these files too.")
@click.option("--no-serve", is_flag=True, help="Only fill the folder.")
@click.option("--reset", is_flag=True, help="Throw away what was done in the demo, and start again.")
def demo(data_dir: Path | None, port: int, traces: Path | None, no_serve: bool, reset: bool) -> None:
    """Try Jurybox on simulated data, in a folder of its own."""
    folder = (data_dir or default_folder("demo")).expanduser().resolve()
    _claim_folder(folder)
    os.environ["JURYBOX_BASE_URL"] = f"http://127.0.0.1:{port}"
    start_django(folder)
    from jurybox import servers
    from jurybox.demo.own_traces import add_own_traces

    with servers.sole_use_of_folder(), ExitStack() as stack:
        listener = None if no_serve else stack.enter_context(servers.listen("127.0.0.1", port))
        if (stored := (folder / DEMO_MARKER).read_text()) and not reset:
            migrate()
            facts = json.loads(stored)
        else:
            facts = _fill(folder)
        if traces:
            added = add_own_traces(facts["sign_ins"], traces, lambda warning: click.echo(warning, err=True))
            click.echo(f'Added {added} of your traces. The expert finds them under "Your traces".', err=True)
        _show(facts)
        click.echo(f"\nData folder: {folder}")
        if listener:
            click.echo(f"Serving at {os.environ['JURYBOX_BASE_URL']}. Stop it with Ctrl+C.")
            servers.serve_embedded(listener)
