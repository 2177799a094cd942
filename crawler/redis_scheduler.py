"""The scheduler of a crawl on Redis."""

from contextlib import closing, suppress

from scrapy_redis.scheduler import Scheduler as RedisScheduler

from crawler.frontier.contract import FrontierAwayError
from crawler.frontier.opening import open_frontier
from crawler.frontier.shared.frontier import SharedFrontier
from crawler.scheduler import FrontierScheduler
from indexlib.errors import UsageError


class SharedScheduler(FrontierScheduler, RedisScheduler):  # type: ignore[misc]
    """scrapy-redis's scheduler, with the frontier in place of its queue and duplicate filter.

    SCHEDULER_FLUSH_ON_START and SCHEDULER_PERSIST keep their meaning. But the state persists
    by default, and is never flushed from under another worker.
    """

    def __len__(self) -> int:
        return self._status.stats.queued

    def _join(self) -> None:
        settings = self._crawler.settings
        frontier = open_frontier(settings.copy_to_dict(), read_only=True)
        if not isinstance(frontier, SharedFrontier):
            raise UsageError("This SCHEDULER needs REDIS_URL, and FRONTIER left unset.")
        self._shared = frontier
        RedisScheduler.__init__(
            self,
            frontier.client,
            persist=settings.getbool("SCHEDULER_PERSIST", True),
            flush_on_start=settings.getbool("SCHEDULER_FLUSH_ON_START"),
        )
        if self.flush_on_start:
            self.flush()
        FrontierScheduler._join(self)

    async def _leave(self, reason: str) -> None:
        await super()._leave(reason)
        if reason == "finished":
            with closing(self._shared), suppress(FrontierAwayError):
                RedisScheduler.close(self, reason)

    def flush(self) -> None:
        if not self._shared.status(hosts=0).workers:
            self._shared.forget()
