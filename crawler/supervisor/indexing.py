"""Decides when to build and when to compact. They take turns, as both need the index's lock.

New pages get a quick update, which leaves links and clicks to a whole build that catches up later.
"""

import math
import time

from crawler.supervisor import maintenance
from crawler.supervisor.task import Ending, SupervisedTask, tell
from indexlib.corpus.folders import FETCHES_FOLDER, list_chunks
from indexlib.errors import FreshdexError
from indexlib.sources.model import Config
from indexlib.storage.store import Store
from indexlib.takedowns.log import Takedowns
from indexlib.takedowns.rules import Names

# Builds take at most a third of the time, and compactions a twentieth.
REST_PER_BUILD_SECOND = 2
REST_PER_COMPACTION_SECOND = 19
# Links, and while watching clicks, catch up after so long, in at most a twentieth of the time.
CATCH_UP_SECONDS = 600
REST_PER_CATCH_UP_SECOND = 19
# A compaction is due after so many new small chunks, and otherwise daily.
COMPACT_AFTER_CHUNKS = 50
SMALL_CHUNK_BYTES = 1 << 20
FIRST_COMPACTION_SECONDS, COMPACTION_SECONDS = 3600, 86_400


class Indexing:
    def __init__(
        self,
        build: SupervisedTask,
        compaction: SupervisedTask,
        data: str,
        store: Store,
        watches: bool,
    ) -> None:
        self.build, self.compaction = build, compaction
        self.corpus_bytes = 0
        self.built_from = -math.inf
        """The index has all that the corpus had at this time, on the monotonic clock."""
        self.has_build_error = False
        """Whether the latest build ended with an error of its own, and was not killed."""
        self._data, self._store, self._watches = data, store, watches
        self._built: object = None  # the inputs of the latest build that succeeded
        self._building: tuple[object, float] = (None, 0.0)
        self._build_at = self._compact_at = -math.inf
        self._skips_rest = False
        self._is_quick = self._is_catching_up = False  # the latest build
        self._catch_up_at = math.inf
        self._catch_up_seconds: float = CATCH_UP_SECONDS
        self._compaction_due_at = time.monotonic() + FIRST_COMPACTION_SECONDS
        self._small_chunks: int | None = 0  # that the latest compaction left; None until counted
        self._warnings: set[str] = set()
        self._takedowns: Takedowns | None = None

    def poll(self) -> None:
        now = time.monotonic()
        if ending := self.build.poll():
            self.has_build_error = ending.status > 0
            if self._record(self.build, ending):
                self._built, self.built_from = self._building
                self._plan_next_builds(now, ending.seconds)
        if (ending := self.compaction.poll()) and self._record(self.compaction, ending):
            self._small_chunks = None
            self._compact_at = now + REST_PER_COMPACTION_SECOND * ending.seconds
            self._compaction_due_at = now + COMPACTION_SECONDS

    def skip_rest(self) -> None:
        """Let the next build be whole, and start at once or as soon as the running one ends."""
        self._skips_rest = True

    def start_if_due(self, config: Config, *, may_compact: bool) -> None:
        if self.build.child or self.compaction.child or not self.build.can_start:
            return
        now = time.monotonic()
        try:
            pages, fetches = list_chunks(self._store), list_chunks(self._store, FETCHES_FOLDER)
        except OSError as error:
            self.build.fail("the corpus can't be read", str(error))
            return
        self.corpus_bytes = sum(pages.values())
        inputs = (pages, config.sources, self._follow_takedowns())
        is_due = now >= self._catch_up_at or (self._skips_rest and self._is_quick)
        is_same = inputs == self._built and not is_due
        is_built = not self.build.status.failure and (is_same or not pages)
        if is_built:
            self.built_from, self._skips_rest = now, self._skips_rest and not pages
        sizes = [*pages.values(), *fetches.values()]
        if may_compact and self._is_compaction_due(sizes, now):
            self._start(self.compaction, "compact")
        elif not is_built and (self._skips_rest or now >= self._build_at):
            self._is_catching_up = now >= self._catch_up_at
            is_whole = self._is_catching_up or self._skips_rest or self.build.status.failure
            self._is_quick = self._built is not None and not is_whole
            self._building, self._skips_rest = (inputs, now), False
            self._start(self.build, "update" if self._is_quick else "build")

    def _follow_takedowns(self) -> Names | None:
        """What is hidden, or None if the log can't be read, which the build then reports."""
        known = self._takedowns
        try:
            latest = Takedowns(self._store) if known is None or known.has_changed() else known
        except (FreshdexError, OSError):
            return None
        # Not for the copies that builds find, or a crawl of many would leave them no rest.
        if known is not None and latest.rules != known.rules:
            self.skip_rest()
        self._takedowns = latest
        return latest.hidden

    def _plan_next_builds(self, now: float, seconds: float) -> None:
        """After a build that succeeded, and took so long."""
        if self._is_quick:
            self._catch_up_at = min(self._catch_up_at, self.built_from + self._catch_up_seconds)
        else:
            self._catch_up_seconds = max(CATCH_UP_SECONDS, REST_PER_CATCH_UP_SECOND * seconds)
            self._catch_up_at = now + self._catch_up_seconds if self._watches else math.inf
        self._build_at = now + (0 if self._is_catching_up else REST_PER_BUILD_SECOND * seconds)

    def _is_compaction_due(self, sizes: list[int], now: float) -> bool:
        small = sum(size < SMALL_CHUNK_BYTES for size in sizes)
        self._small_chunks = small if self._small_chunks is None else min(small, self._small_chunks)
        is_needed = small >= self._small_chunks + COMPACT_AFTER_CHUNKS
        is_needed |= now >= self._compaction_due_at or bool(self.compaction.status.failure)
        return is_needed and now >= self._compact_at and self.compaction.can_start

    def _start(self, task: SupervisedTask, job: str) -> None:
        task.start(maintenance.__name__, [job, self._data], self.corpus_bytes)

    def _record(self, task: SupervisedTask, ending: Ending) -> bool:
        """Record how a job ended, and return whether it succeeded."""
        for warning in sorted({*ending.report.warnings} - self._warnings):
            self._warnings.add(warning)
            tell(f"warning: {warning}")
        if ending.status:
            task.fail(ending.cause, ending.report.error)
        else:
            task.succeed()
            task.reset_backoff()
        return not ending.status
