"""Listening, and running uvicorn in one process or several."""

import errno
import functools
import os
import signal
import socket
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace

import uvicorn
from starlette.types import ASGIApp
from uvicorn.supervisors import Multiprocess

from indexlib.errors import FreshdexError, NoIndexError
from indexlib.server.app import create_app
from indexlib.server.connections import Connection
from indexlib.server.metrics import SHARED_FOLDER_VARIABLE
from indexlib.server.options import ServerOptions
from indexlib.server.service import Service

DEFAULT_PORT = 8000
PORTS_TO_TRY = 100
BACKLOG = 2048


def listen(host: str, port: int | None) -> socket.socket:
    """With no port asked for, take the first free one from DEFAULT_PORT up."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    for candidate in range(DEFAULT_PORT, DEFAULT_PORT + PORTS_TO_TRY) if port is None else [port]:
        try:
            listener = socket.create_server((host, candidate), family=family, backlog=BACKLOG)
            # Connections inherit this. Without it, each response's body waits 40 ms.
            listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            return listener
        except OSError as error:
            if error.errno != errno.EADDRINUSE:
                cause = (error.strerror or "").partition(" (while")[0]
                message = f"can't listen on {host} port {candidate}: {cause}"
                raise FreshdexError(f"{message}; check --host and --port") from None
    raise FreshdexError(f"port {candidate} on {host} is in use; choose another with --port")


def address_of(listener: socket.socket, prefix: str) -> str:
    """Where this machine reaches the server, with no slash at the end."""
    host, port = listener.getsockname()[:2]
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}{prefix}" if ":" in host else f"http://{host}:{port}{prefix}"


def open_service(options: ServerOptions) -> Service:
    """Open the index too, so that damage is reported at the start. No index yet is no error."""
    service = Service(options)
    with suppress(NoIndexError):
        service.open_index()
    return service


def on_stop_signal(stop: Callable[[], None]) -> None:
    """From now on call `stop` at SIGINT and SIGTERM, and at SIGHUP unless that is ignored."""
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, lambda *_: stop())


def stoppable_server(
    app: ASGIApp, options: ServerOptions, on_signal: Callable[[], None] = lambda: None
) -> uvicorn.Server:
    """From now on SIGINT or SIGTERM makes its `run` finish the open requests, and return."""
    server = uvicorn.Server(_config(app, options))

    # uvicorn raises the signal again once it has stopped, which would skip the caller's clean-up.
    def stop() -> None:
        server.should_exit = True
        on_signal()

    on_stop_signal(stop)
    return server


@contextmanager
def worker_pool(
    options: ServerOptions,
    listener: socket.socket,
    make_app: Callable[[Service], ASGIApp] = create_app,
) -> Iterator[Multiprocess]:
    """Its `run` serves in `options.workers` processes until stopped, and replaces one that dies."""
    with tempfile.TemporaryDirectory(prefix="freshdex-workers-") as folder:
        options = replace(options, workers_folder=folder)
        config = _config(functools.partial(_worker_app, options, make_app), options, factory=True)
        os.environ[SHARED_FOLDER_VARIABLE] = folder
        yield Multiprocess(config, sockets=[listener])


def run_workers(options: ServerOptions, listener: socket.socket) -> None:
    with worker_pool(options, listener) as pool:
        pool.run()


def _worker_app(options: ServerOptions, make_app: Callable[[Service], ASGIApp]) -> ASGIApp:
    return make_app(open_service(options))


def _config(
    app: ASGIApp | functools.partial[ASGIApp], options: ServerOptions, factory: bool = False
) -> uvicorn.Config:
    return uvicorn.Config(
        app,
        factory=factory,
        workers=options.workers,
        http=Connection,
        loop="indexlib.server.connections:EventLoop",
        ws="none",
        lifespan="on",
        forwarded_allow_ips=options.trusted_proxies,
        access_log=False,  # It would hold addresses beside queries.
        log_level="error",
        server_header=False,
        timeout_graceful_shutdown=5,
        timeout_worker_healthcheck=30,
    )
