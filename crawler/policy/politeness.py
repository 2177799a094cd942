"""How soon a host may be asked again, and when to leave it alone."""

import struct
from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import UTC
from email.utils import parsedate_to_datetime
from typing import NamedTuple, Self

# A host that asks for a longer wait than this is left for later, and keeps no crawl open.
PATIENCE = 30.0
# How long a host that gave no answers is left alone, unless a new run starts first.
REST = 60.0

_LONGEST_RETRY_AFTER = 86_400.0
_FIRST_PAUSE, _LONGEST_PAUSE = 0.25, 2.0
_MOST_STRIKES = 24
_STRIKES_FOR_SILENCE = 3
_RECOVERY = 0.7
_PACE = struct.Struct("<ffBdd")


class Pace(NamedTuple):
    """What a host's recent answers say about it. Times are seconds on the frontier's clock."""

    latency: float = 0.0  # a moving average
    backoff: float = 0.0  # doubles with each sign of overload, and fades with each good answer
    strikes: int = 0  # since the last good answer
    asked_to_wait_until: float = 0.0
    given_up_at: float = 0.0

    def encode(self) -> bytes:
        return _PACE.pack(*self)

    @classmethod
    def decode(cls, pace: bytes) -> Self:
        return cls._make(_PACE.unpack(pace)) if pace else cls()

    def answered(self, seconds: float) -> Self:
        latency = (self.latency + seconds) / 2 if self.latency else seconds
        backoff = self.backoff * _RECOVERY if self.backoff > 0.05 else 0.0
        return type(self)(latency, backoff, 0, self.asked_to_wait_until, 0.0)

    def overloaded(self, now: float, retry_after: float = 0.0) -> Self:
        """After a 429 or a 503."""
        until = max(self.asked_to_wait_until, now + retry_after if retry_after else 0.0)
        return self._struck(now, 1)._replace(asked_to_wait_until=until)

    def silent(self, now: float) -> Self:
        """After a request that got no answer at all."""
        return self._struck(now, _STRIKES_FOR_SILENCE)

    def reason_to_postpone(self, now: float, run_started_at: float) -> str | None:
        if self.asked_to_wait_until - now > PATIENCE:
            return f"the host asked us to wait another {self.asked_to_wait_until - now:.0f} s"
        if self.given_up_at > max(run_started_at, now - REST):
            return "the host kept failing"
        return None

    def _struck(self, now: float, strikes: int) -> Self:
        strikes += 0 if self.given_up_at else self.strikes
        return self._replace(
            backoff=min(max(2 * self.backoff, _FIRST_PAUSE), _LONGEST_PAUSE),
            strikes=min(strikes, _MOST_STRIKES),
            given_up_at=now if strikes >= _MOST_STRIKES else 0.0,
        )


@dataclass(frozen=True, slots=True)
class Politeness:
    least_delay: float = 0.5
    most_connections: int = 8
    longest_crawl_delay: float = 30.0
    # A host rests for its latency divided by this. None: slow answers add no delay.
    target_concurrency: float | None = 1.0
    longest_throttle: float = 30.0
    overrules_sources: bool = False  # `least_delay` was given on the command line

    def for_host(self, delays: Iterable[float | None]) -> Self:
        """For a host whose sources have these delays. It is one server, so the longest holds.

        None stands for this run's delay. Where all say 0, slow answers add no delay either.
        """
        asked = set(delays)
        if self.overrules_sources or asked <= {None}:
            return self
        if asked == {0}:
            return replace(self, least_delay=0.0, target_concurrency=None)
        return replace(self, least_delay=max(self.least_delay if d is None else d for d in asked))

    def delay(self, pace: Pace, crawl_delay: float = 0.0) -> float:
        """The seconds from one answer to the next request."""
        throttle = pace.latency / self.target_concurrency if self.target_concurrency else 0.0
        return pace.backoff + max(
            self.least_delay,
            min(crawl_delay, self.longest_crawl_delay),
            min(throttle, self.longest_throttle),
        )

    def wait(self, pace: Pace, crawl_delay: float, since_answer: float, now: float) -> float:
        """What is left of the delay, and of a Retry-After that is worth waiting out."""
        asked = pace.asked_to_wait_until - now
        rest = self.delay(pace, crawl_delay) - since_answer
        return max(rest, asked if asked <= PATIENCE else 0.0, 0.0)

    def connections(self, delay: float) -> int:
        """A delay can only be promised between requests that don't overlap."""
        return 1 if delay else self.most_connections


def retry_after(header: str, now: float, date_header: str = "") -> float:
    """The seconds that a Retry-After header asks for, as a number or as a date; else 0.

    A date is counted from the answer's own Date, since the server's clock may differ from ours.
    """
    try:
        seconds = float(header)
    except ValueError:
        until = _timestamp(header)
        seconds = until - (_timestamp(date_header) or now) if until else 0.0
    return min(seconds, _LONGEST_RETRY_AFTER) if seconds > 0 else 0.0


def _timestamp(http_date: str) -> float | None:
    try:
        date = parsedate_to_datetime(http_date)
    except (ValueError, OverflowError):
        return None
    return date.replace(tzinfo=date.tzinfo or UTC).timestamp()
