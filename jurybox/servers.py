"""The web server of each mode: waitress beside the job threads, or gunicorn."""

import logging
import os
import shutil
import signal
import socket
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.conf import settings
from django.db import connections
from django.urls import get_resolver
from filelock import FileLock, Timeout

from core.errors import RuleError
from core.job_threads import start_job_threads

EMBEDDED_THREADS = 8


@contextmanager
def sole_use_of_folder() -> Iterator[None]:
    """An embedded server takes over every unfinished job as it starts, so there may be only one."""
    if not settings.EMBEDDED:
        yield
        return
    try:
        lock = FileLock(settings.DATA_DIR / "server.lock").acquire(blocking=False)
    except Timeout:
        raise RuleError(f"Another Jurybox is already running on {settings.DATA_DIR}.") from None
    with lock:
        yield


def listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise RuleError(f"Cannot listen on {host}:{port}. {error.strerror}. Try another --port.") from None


def serve_embedded(listener: socket.socket) -> None:
    import waitress

    from jurybox.waitress_bodies import Channel
    from jurybox.wsgi import application

    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))  # waitress then finishes its requests
    start_job_threads()
    server = waitress.create_server(
        application,
        sockets=[listener],
        threads=EMBEDDED_THREADS,
        # Twice our limit, so that a file somewhat over it gets our page, which names the limit.
        max_request_body_size=2 * settings.MAX_REQUEST_BYTES,
        clear_untrusted_proxy_headers=not settings.PROXY_COUNT,
        ident="",
    )
    server.channel_class = Channel
    server.run()


def serve_production(listener: socket.socket, workers: int) -> None:
    try:
        from gunicorn.app.base import BaseApplication
        from gunicorn.glogging import Logger
    except ImportError:
        raise RuleError('Production mode needs gunicorn. Install Jurybox with its "production" extra.') from None
    from jurybox.wsgi import application

    class OurLog(Logger):
        def setup(self, cfg: Any) -> None:
            """Its own format prints the address of a request that fails."""
            self.loglevel, self.error_log.propagate = logging.WARNING, True

    options = {
        "bind": f"fd://{os.dup(listener.fileno())}",
        "workers": workers,
        "threads": 4,
        "keepalive": 75,  # longer than a proxy keeps an idle connection, so that it never reuses a closed one
        "logger_class": OurLog,
        "control_socket_disable": True,
        "forwarded_allow_ips": "",  # JURYBOX_PROXY_COUNT alone decides whether to trust forwarded headers
    }
    if settings.METRICS_TOKEN:
        counts = os.environ["PROMETHEUS_MULTIPROC_DIR"] = tempfile.mkdtemp(prefix="jurybox-metrics-")
        options["on_exit"] = lambda _: shutil.rmtree(counts)

    class Server(BaseApplication):
        def load_config(self) -> None:
            for name, value in options.items():
                self.cfg.set(name, value)

        def load(self) -> Any:
            return application

    get_resolver().check()  # loads every view once, and not again in each process's first request
    connections.close_all()  # a forked worker must not share one
    Server().run()
