"""What `freshdex up` does beside serving: run the crawl, and build whenever the corpus grows."""

import os
import signal
import sys
import tempfile
import threading
import time
from collections.abc import Sequence
from contextlib import closing

from crawler.cli.child import Child
from indexlib.corpus.folders import list_chunks
from indexlib.errors import FreshdexError
from indexlib.storage import open_store
from indexlib.terminal import counted, printable
from indexlib.versions.opening import open_version

POLL_SECONDS = 0.1
IDLE_SECONDS = 0.5
# While the crawl runs, builds take at most a third of the time.
REST_PER_BUILD_SECOND = 2
# Under --watch, clicks reach the ranking this often even if no page changes.
CLICKS_SECONDS = 600


class _StoppedError(Exception):
    """The server has stopped, so the work is given up."""


class Supervisor(threading.Thread):
    """If there turns out to be nothing to serve, it ends the server and sets `status`."""

    def __init__(self, data: str, crawl: Sequence[str] | None, address: str, watch: bool) -> None:
        super().__init__(name="supervisor")
        self.status = 0
        self._data = data
        self._crawl_words = crawl
        self._address = address
        self._watch = watch
        self._stopping = threading.Event()
        self._crawl: Child | None = None
        self._built: object = None
        self._build_failure = ""

    def stop(self) -> None:
        self._stopping.set()
        self.join()

    def run(self) -> None:
        try:
            if self._crawl_words is not None:
                self._crawl = Child("scrapy", self._crawl_words)
            self._keep_up_with_crawl()
            if self._conclude():
                self._keep_up_with_corpus()
        except _StoppedError:
            pass
        except (FreshdexError, OSError) as error:
            self._give_up(1, f"error: {error}")
        finally:
            if self._crawl is not None:
                self._crawl.stop()

    def _keep_up_with_crawl(self) -> None:
        next_look = 0.0
        while self._crawl is not None and self._crawl.status is None:
            if (started := time.monotonic()) >= next_look:
                self._build_if_needed()
                now = time.monotonic()
                next_look = now + max(IDLE_SECONDS, (now - started) * REST_PER_BUILD_SECOND)
            self._pause(POLL_SECONDS)

    def _conclude(self) -> bool:
        """Say how the crawl ended, and whether there is anything to go on serving."""
        crawl_status = self._crawl.status if self._crawl else 0
        if crawl_status == 2:
            self._give_up(2, "")  # The crawl has named the wrong argument.
            return False
        self._build_if_needed()
        pages = self._indexed_pages()
        if pages is None:
            remedy = "No page was indexed, so there is nothing to serve. See `freshdex report`."
            self._give_up(1, self._build_failure or remedy)
            return False
        if crawl_status:
            _tell("The crawl failed, as told above. What was indexed before is still served.")
        ready = f"Ready: {counted(pages, 'page')} to search at {self._address}/ (Ctrl-C stops)"
        print(ready, flush=True)
        return True

    def _keep_up_with_corpus(self) -> None:
        """Another command may import or crawl more."""
        while True:
            self._pause(4 * IDLE_SECONDS)
            self._build_if_needed()

    def _build_if_needed(self) -> None:
        chunks = list_chunks(open_store(self._data))
        state = (chunks, self._watch and time.monotonic() // CLICKS_SECONDS)
        if not chunks or state == self._built:
            return
        self._built = state
        failure = self._build()
        # Early in a crawl the corpus may hold redirects alone, which is no fault yet.
        if failure and failure != self._build_failure and self._indexed_pages() is not None:
            _tell(f"The build failed, so the last version is still served.\n{failure}")
        self._build_failure = failure

    def _build(self) -> str:
        """In a process of its own, which keeps searches quick. Gives what it said, if it failed."""
        with tempfile.TemporaryFile() as output:
            build = Child("indexlib", ["build", "--data", self._data], output)
            try:
                while build.status is None:
                    self._pause(POLL_SECONDS / 2)
            finally:
                build.stop()
            output.seek(0)
            said = output.read().decode(errors="replace").strip()
        return (said or f"It ended with status {build.status}.") if build.status else ""

    def _indexed_pages(self) -> int | None:
        try:
            with closing(open_version(self._data)) as version:
                return version.manifest.distinct
        except FreshdexError:
            return None

    def _pause(self, seconds: float) -> None:
        if self._stopping.wait(seconds):
            raise _StoppedError

    def _give_up(self, status: int, message: str) -> None:
        if message:
            _tell(message)
        self.status = status
        os.kill(os.getpid(), signal.SIGTERM)


def _tell(message: str) -> None:
    print(printable(message, keep_lines=True), file=sys.stderr, flush=True)
