"""The `jurybox` command. Command modules import Django, NumPy and the like inside the command, so help is quick."""

import sys

import click

from core.errors import RuleError
from jurybox.cli.audit import audit
from jurybox.cli.backup import backup, restore
from jurybox.cli.classify import classify
from jurybox.cli.curate import curate
from jurybox.cli.demo import demo
from jurybox.cli.service import beat, manage, serve, worker
from jurybox.cli.signals import signals
from jurybox.cli.statistics import aggregate, agreement, rank
from jurybox.cli.trace import trace
from jurybox.cli.verify import verify
from jurybox.cli.workflow import workflow


@click.group(context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="jurybox")
def jurybox() -> None:
    """Expert crowdtesting of AI coding agents, from real tasks to audited datasets."""


jurybox.add_command(demo)
jurybox.add_command(serve)
jurybox.add_command(worker)
jurybox.add_command(beat)
jurybox.add_command(manage)
jurybox.add_command(audit)
jurybox.add_command(backup)
jurybox.add_command(restore)
jurybox.add_command(trace)
jurybox.add_command(signals)
jurybox.add_command(agreement)
jurybox.add_command(aggregate)
jurybox.add_command(rank)
jurybox.add_command(classify)
jurybox.add_command(verify)
jurybox.add_command(curate)
jurybox.add_command(workflow)


def main() -> None:
    try:
        jurybox(prog_name="jurybox")
    except RuleError as refusal:
        click.echo(f"Error: {refusal.message}", err=True)
        sys.exit(2)
