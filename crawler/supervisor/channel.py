"""A child process's line to its supervisor, which is a socket on the child's standard input.

A thread sends the child's `report` several times a second. When the supervisor closes its end, or
dies, the thread sends its own process SIGTERM.
"""

import os
import select
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import msgspec
from msgspec import Struct

_SEND_SECONDS = 0.2


class ChildState(Struct):
    """A child's state. Only `error` and `warnings` are set by more than the crawl."""

    error: str | None = None
    warnings: list[str] = []
    beats: int = 0  # grows while the crawl's event loop turns
    queued: int = 0
    outages: int = 0  # of sites and of logins
    has_stored: bool = False
    has_caught_up: bool = False  # the queue has been empty, and all pages until then are durable
    is_frontier_away: bool = False
    end_reason: str | None = None  # Scrapy's
    # The variables for passwords that were typed in seeds, which a later crawl needs too.
    logins: dict[str, str] = {}


report = ChildState()
"""This process's own. Without a supervisor, nobody reads it."""

_sending = threading.Lock()


@contextmanager
def connected() -> Iterator[None]:
    """Keep sending the report, and send it a last time at the end."""
    threading.Thread(target=_keep_sending, name="supervisor-channel", daemon=True).start()
    try:
        yield
    finally:
        _send()


def _keep_sending() -> None:
    while not select.select([0], [], [], _SEND_SECONDS)[0]:
        _send()
    os.kill(os.getpid(), signal.SIGTERM)


def _send() -> None:
    with _sending, suppress(OSError):
        line = msgspec.json.encode(report) + b"\n"
        while line:
            line = line[os.write(0, line) :]
