"""`jurybox audit`."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import click

from core.errors import RuleError
from jurybox.cli.installation import data_dir_option, require_database, start_django

if TYPE_CHECKING:
    from compliance.audit import KnownHead


@click.group()
def audit() -> None:
    """Check the audit log."""


@audit.command()
@data_dir_option
@click.option(
    "--release",
    "releases",
    multiple=True,
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="A downloaded release or bundle, whose signed head the chain must hold. May be repeated.",
)
@click.option("--head", "heads", multiple=True, help="A head that this command printed earlier. May be repeated.")
def verify(data_dir: Path | None, releases: tuple[Path, ...], heads: tuple[str, ...]) -> None:
    """Find an audit event that was edited, removed or reordered, or an end that was cut off."""
    start_django(data_dir)
    from django.conf import settings
    from django.db import connection

    from compliance.audit import verify_chain
    from compliance.models import AuditEvent
    from releases.reading import stored_audit_heads

    require_database()
    if AuditEvent._meta.db_table not in connection.introspection.table_names():
        raise RuleError(f"There is no installation in {settings.DATA_DIR}. Name yours with --data-dir.")
    known = [*_given_heads(releases, heads), *stored_audit_heads()]
    chain = verify_chain(known)
    if chain.problem:
        click.echo(f"The audit log is not intact. {chain.problem}")
        sys.exit(1)
    click.echo(f"The audit log is intact: {chain.sealed:,} events are sealed and {chain.unsealed:,} wait to be.")
    click.echo(f"Earlier heads that it agrees with: {len(known):,}")
    click.echo(f"Head: {chain.sealed}:{chain.digest}" if chain.sealed else "Head: none yet")


def _given_heads(releases: tuple[Path, ...], heads: tuple[str, ...]) -> Iterator["KnownHead"]:
    from compliance.audit import KnownHead

    for head in heads:
        if not (parts := re.fullmatch(r"([1-9][0-9]{0,17}):([0-9a-f]{64})", head.strip().lower())):
            raise RuleError("A head is a number, a colon and 64 hexadecimal digits, as this command prints it.")
        yield KnownHead("the head that you gave", int(parts[1]), parts[2])
    for path in releases:
        from releases.archive.verification import verify_archive

        found = verify_archive(path)
        if found.problems or found.audit_head is None:
            raise RuleError(f"{path.name} does not verify, so its head proves nothing. Run jurybox verify on it.")
        yield KnownHead(path.name, found.audit_head["sequence"], found.audit_head["digest"])
