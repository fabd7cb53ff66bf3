"""The `jurybox` command. Command modules import Django, NumPy and the like inside the command, so help is quick."""

import sys

import click

from core.errors import RuleError
from jurybox.cli.trace import trace


@click.group(context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="jurybox")
def jurybox() -> None:
    """Expert crowdtesting of AI coding agents, from real tasks to audited datasets."""


jurybox.add_command(trace)


def main() -> None:
    try:
        jurybox(prog_name="jurybox")
    except RuleError as refusal:
        click.echo(f"Error: {refusal.message}", err=True)
        sys.exit(2)
