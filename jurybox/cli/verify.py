"""`jurybox verify`: check a release offline, without a database."""

import sys
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from releases.archive.verification import Verification

MOST_KEY_BYTES = 10_000
a_file = click.Path(exists=True, dir_okay=False, path_type=Path)


@click.command()
@click.argument("archive", metavar="ZIP", type=a_file)
@click.option("--key", type=a_file, help="The public key from the portal. Without it, the archive's own key is used.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON instead of text.")
def verify(archive: Path, key: Path | None, as_json: bool) -> None:
    """Check a release's signature and checksums, and recompute its alpha. Exit with 1 if anything differs."""
    from jurybox.cli.statistics.output import print_json, printable
    from releases.archive.signing import read_public_key
    from releases.archive.verification import verify_archive

    trusted_key = None
    if key:
        with key.open("rb") as file:
            trusted_key = read_public_key(file.read(MOST_KEY_BYTES))
    found = verify_archive(archive, trusted_key)
    if as_json:
        print_json({"verified": not found.problems, **asdict(found)})
    elif found.problems:
        click.echo("\n".join(["Verification failed.", *(f"  {printable(problem)}" for problem in found.problems)]))
    else:
        _describe(found)
    if found.problems:
        sys.exit(1)


def _describe(found: "Verification") -> None:
    from jurybox.cli.statistics.output import figure, print_notes, print_table, printable, span

    release = found.release or found.bundle or {}
    click.echo(f"Verified: {printable(str(release.get('title')))}")
    if found.bundle:
        click.echo(
            f"All {found.files} files match the signed manifest. To recompute a release's alpha, verify its own ZIP."
        )
    else:
        click.echo(f"All {found.files} files match the signed manifest, and alpha follows from the scores.\n")
        rows = [
            [
                name,
                figure(row["stated_alpha"]),
                figure(row["alpha"]),
                span(row["alpha_low"], row["alpha_high"]),
                row["items"],
            ]
            for name, row in found.agreement.items()
        ]
        print_table(["Dimension", "Stated alpha", "Recomputed", "95% interval", "Items"], rows)
    notes = [f"{name}: {row['reason']}." for name, row in found.agreement.items() if row["reason"]]
    if found.key_is_trusted:
        notes.append(f"Signed by the trusted key that you gave: {found.key_fingerprint}")
    else:
        notes.append(f"Checked only against the archive's own key: {found.key_fingerprint}")
        notes.append("Anyone can sign with a key of their own. To prove the sender, pass the portal's key with --key.")
    if found.is_repacked:
        notes.append("Another tool has packed these files into a new ZIP.")
    if release.get("is_simulated"):
        notes.append("This release holds simulated data.")
    print_notes(notes)
