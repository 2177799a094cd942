"""A child process that reports to its parent, and can't outlive it even if that is killed."""

import os
import runpy
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress

import msgspec

from crawler.supervisor.channel import ChildState, connected

# Time for a crawl to store what it has fetched. Being killed costs it a refetch, never a page.
GRACE_SECONDS = 8


class Child:
    """Runs `python -m MODULE WORDS`. The times are on the monotonic clock."""

    def __init__(self, module: str, words: Sequence[str], environment: Mapping[str, str]) -> None:
        self.report = ChildState()
        self.started_at = self.heard_at = self.progressed_at = time.monotonic()
        self._unread = b""
        self._socket, theirs = socket.socketpair()
        self._socket.setblocking(False)
        with theirs:
            # In a group of its own, or Ctrl-C would reach it twice: from the terminal and from us.
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", __name__, module, *words],
                stdin=theirs.fileno(),
                env=environment,
                process_group=0,
            )

    def poll(self) -> int | None:
        """Update `report`. Returns the exit status, or None while the child runs."""
        status = self._process.poll()
        with suppress(BlockingIOError, ConnectionError):
            while received := self._socket.recv(65_536):
                self._unread += received
        *lines, self._unread = self._unread.split(b"\n")
        if lines:
            beats, self.heard_at = self.report.beats, time.monotonic()
            self.report = msgspec.json.decode(lines[-1], type=ChildState)
            if self.report.beats != beats:
                self.progressed_at = self.heard_at
        return status

    def ask_to_stop(self) -> None:
        self._socket.close()

    def stop(self, grace: float = GRACE_SECONDS) -> None:
        """Ask the child to stop, and kill it with its own children if it takes too long."""
        self.ask_to_stop()
        try:
            self._process.wait(grace)
        except subprocess.TimeoutExpired:
            with suppress(ProcessLookupError):
                os.killpg(self._process.pid, signal.SIGKILL)
            self._process.wait()


if __name__ == "__main__":
    del sys.argv[0]
    with connected():
        runpy.run_module(sys.argv[0], run_name="__main__", alter_sys=True)
