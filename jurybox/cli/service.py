"""`jurybox serve`, `worker` and `manage`."""

import logging
import os
from pathlib import Path

import click

from core.errors import RuleError
from jurybox.cli.installation import data_dir_option, migrate, port_option, start_service, use_folder


@click.command()
@data_dir_option
@port_option
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option("--workers", type=click.IntRange(1), default=2, show_default=True, help="Web processes in production.")
def serve(data_dir: Path | None, port: int, host: str, workers: int) -> None:
    """Migrate the database and serve the pages and the API."""
    from jurybox.safety import is_loopback

    if not is_loopback(host) and not os.getenv("JURYBOX_BASE_URL"):
        raise RuleError(f"Other machines can reach {host}. Set JURYBOX_BASE_URL to the https address that they use.")
    os.environ.setdefault("JURYBOX_BASE_URL", f"http://127.0.0.1:{port}")
    start_service(data_dir)
    from django.conf import settings

    from compliance.accounts import first_account_path
    from jurybox import servers

    with servers.sole_use_of_folder(), servers.listen(host, port) as listener:
        migrate()
        if path := first_account_path():
            click.echo(f"Create the first account at {settings.BASE_URL}{path}")
        if settings.EMBEDDED:
            click.echo(f"Serving at {settings.BASE_URL}, with data in {settings.DATA_DIR}", err=True)
            servers.serve_embedded(listener)
        else:
            logging.getLogger(__name__).info("Serving at %s", settings.BASE_URL)
            servers.serve_production(listener, workers)


@click.command()
@data_dir_option
@click.option("--concurrency", type=click.IntRange(1), default=2, show_default=True, help="Jobs at once.")
@click.option("--beat/--no-beat", default=True, show_default=True, help="Keep the schedule. One worker must.")
@click.option("--harness", is_flag=True, help="Run the sandbox's jobs, and no others. It never keeps the schedule.")
def worker(data_dir: Path | None, concurrency: int, beat: bool, harness: bool) -> None:
    """Run background jobs in production mode."""
    start_service(data_dir)
    from django.conf import settings

    from harness.queue import QUEUE
    from harness.sandbox import require_sandbox
    from jurybox.celery import app

    if settings.EMBEDDED:
        raise RuleError("In embedded mode `jurybox serve` runs the jobs itself. A worker needs JURYBOX_REDIS_URL.")
    duties = [f"--hostname=worker-{os.getpid()}@%h", *(["--beat"] if beat else [])]
    if harness:
        require_sandbox()
        duties = [f"--queues={QUEUE}", f"--hostname=harness-{os.getpid()}@%h"]
    app.worker_main(["--quiet", "worker", f"--concurrency={concurrency}", "--loglevel=WARNING", *duties])


@click.command()
@data_dir_option
def beat(data_dir: Path | None) -> None:
    """Keep the schedule, where every worker has --no-beat."""
    start_service(data_dir)
    from django.conf import settings

    from jurybox.celery import app

    if settings.EMBEDDED:
        raise RuleError("In embedded mode `jurybox serve` keeps the schedule itself. Beat needs JURYBOX_REDIS_URL.")
    app.start(["--quiet", "beat", "--loglevel=WARNING"])


@click.command(context_settings={"ignore_unknown_options": True, "help_option_names": []})
@data_dir_option
@click.argument("arguments", nargs=-1, type=click.UNPROCESSED)
def manage(data_dir: Path | None, arguments: tuple[str, ...]) -> None:
    """Run a Django management command."""
    from django.core.management import execute_from_command_line

    use_folder(data_dir)
    execute_from_command_line(["jurybox manage", *arguments])
