"""The hosts that this worker holds a connection to: their turns, and how they answer."""

import asyncio
import math
import time
from collections.abc import Callable
from dataclasses import dataclass

from crawler.frontier.contract import Release
from crawler.policy.politeness import Pace, Politeness, retry_after
from crawler.protocols.errors import BrokenAnswerError, TooLargeError
from crawler.worker.session import Session
from crawler.worker.visit import Exchange, NotOurTurn, Visit
from indexlib.urls import site_of

_OVERLOADED = (429, 503)
_NAP = 0.25  # between looks at whether the crawl is stopping


@dataclass(slots=True)
class _Host:
    name: str
    politeness: Politeness
    pace: Pace
    crawl_delay: float | None = None  # None until robots.txt is known
    answered_at: float = -math.inf  # on the monotonic clock
    visits: int = 0
    sender: Visit | None = None  # while there is a delay, one visit at a time may send

    @property
    def delay(self) -> float:
        return self.politeness.delay(self.pace, self.crawl_delay or 0.0)

    def wait(self, now: float) -> float:
        since_answer = time.monotonic() - self.answered_at
        return self.politeness.wait(self.pace, self.crawl_delay or 0.0, since_answer, now)


class Hosts:
    """The frontier spaces visits. This spaces the requests within one, and tells it the delay."""

    def __init__(
        self, session: Session, politeness: Politeness, is_stopping: Callable[[], bool]
    ) -> None:
        self._session = session
        self._now = session.frontier.now
        self._politeness = politeness
        self._local_disk = Politeness(0.0, politeness.most_connections, target_concurrency=None)
        self._is_stopping = is_stopping
        self._by_name: dict[str, _Host] = {}
        self._by_visit: dict[Visit, _Host] = {}

    @property
    def visits(self) -> list[Visit]:
        return list(self._by_visit)

    def __len__(self) -> int:
        return len(self._by_visit)

    def __contains__(self, visit: Visit) -> bool:
        return visit in self._by_visit

    def enter(self, visit: Visit) -> None:
        name = site_of(visit.url)
        host = self._by_name.get(name)
        if host is None:
            politeness = self._politeness if name else self._local_disk
            host = self._by_name[name] = _Host(name, politeness, Pace.decode(visit.lease.pace))
        host.visits += 1
        self._by_visit[visit] = host

    def pace(self, visit: Visit) -> Pace:
        return self._by_visit[visit].pace

    def set_crawl_delay(self, visit: Visit, seconds: float) -> None:
        self._by_visit[visit].crawl_delay = seconds

    async def take_turn(self, visit: Visit) -> None:
        """Wait until the visit may send a request, or raise NotOurTurn."""
        host = self._by_visit[visit]
        if host.delay and host.sender not in (None, visit):
            raise NotOurTurn
        host.sender = host.sender or visit
        while (wait := host.wait(self._now())) and not self._is_stopping():
            await asyncio.sleep(min(wait, _NAP))
        self.confirm_turn(visit)

    def confirm_turn(self, visit: Visit) -> None:
        if self._is_stopping() or not self._session.still_holds(visit):
            raise NotOurTurn

    def answered(self, visit: Visit, exchange: Exchange, latency: float) -> None:
        host = self._by_visit[visit]
        host.answered_at = time.monotonic()
        if exchange.status in _OVERLOADED:
            headers = exchange.headers
            asked = retry_after(
                headers.get("retry-after", ""), time.time(), headers.get("date", "")
            )
            host.pace = host.pace.overloaded(self._now(), asked)
        else:
            host.pace = host.pace.answered(latency)

    def failed(self, visit: Visit, error: Exception) -> None:
        host = self._by_visit[visit]
        host.answered_at = time.monotonic()
        # A few bad pages must not keep the crawl from the host's other pages.
        if not isinstance(error, BrokenAnswerError | TooLargeError):
            host.pace = host.pace.silent(self._now())

    def leave(self, visit: Visit, pause: float = 0.0) -> None:
        """Free the visit's connection."""
        host = self._by_visit.pop(visit)
        host.visits -= 1
        if host.sender is visit:
            host.sender = None
        if not host.visits:
            del self._by_name[host.name]
        wait = max(host.wait(self._now()), pause)
        release = Release(visit.lease, wait, pace=host.pace.encode())
        if host.crawl_delay is not None:
            delay = host.delay
            release = release._replace(connections=host.politeness.connections(delay), delay=delay)
        self._session.pending.releases.append(release)
        self._session.hurry()
