"""A child process that can't outlive its parent, even one that is killed outright.

The child watches a pipe that only the parent holds open, and sends itself SIGTERM when it closes.
"""

import os
import runpy
import signal
import subprocess
import sys
import threading
from collections.abc import Sequence
from contextlib import suppress
from typing import IO

# Time for a crawl to store what it has fetched. Being killed costs it a refetch, never a page.
GRACE_SECONDS = 8


class Child:
    """Runs `python -m MODULE WORDS`."""

    def __init__(self, module: str, words: Sequence[str], output: IO[bytes] | None = None) -> None:
        # In a group of its own, or Ctrl-C would reach it twice: from the terminal and from us.
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__, module, *words],
            stdin=subprocess.PIPE,
            stdout=output,
            stderr=output,
            process_group=0,
        )

    @property
    def status(self) -> int | None:
        """The exit status, or None while it runs."""
        return self._process.poll()

    def stop(self) -> None:
        assert self._process.stdin is not None
        self._process.stdin.close()
        try:
            self._process.wait(GRACE_SECONDS)
        except subprocess.TimeoutExpired:
            with suppress(ProcessLookupError):
                os.killpg(self._process.pid, signal.SIGKILL)
            self._process.wait()


def _end_with_parent() -> None:
    os.read(0, 1)
    os.kill(os.getpid(), signal.SIGTERM)


if __name__ == "__main__":
    threading.Thread(target=_end_with_parent, daemon=True).start()
    del sys.argv[0]
    runpy.run_module(sys.argv[0], run_name="__main__", alter_sys=True)
