"""What is remembered of one page's visits, in a record of fixed size."""

import math
import struct
from typing import NamedTuple, Self

from indexlib.errors import DamagedError
from indexlib.storage.store import refuse_newer

FORMAT_VERSION = 1

# One struct code for each field of History, after a byte for the format version.
FIELD_CODES = "dddddfffffII?"
_RECORD = struct.Struct("<B" + FIELD_CODES)

# The chance, at each visit, that the page has changed its habits since the last.
_HABIT_CHANGE = 0.05
_SHORTEST_INTERVAL = 0.001


class History(NamedTuple):
    """A page's visits. Times are seconds since the epoch, and 0 stands for "never".

    A visit only shows whether the page changed at least once. At rate λ the likelihood of
    all visits is exp(-λ * quiet_time) times the product of 1 - exp(-λ * t) over the intervals
    t that held a change. Those intervals are kept as a count and two moments of log t.
    """

    first_seen: float
    visited_at: float
    changed_at: float
    tried_at: float  # also by a visit that failed, or found the page gone
    gone_at: float = 0.0
    failing_time: float = -1.0  # from the first of a run of failures to tried_at; -1 if none
    quiet_time: float = 0.0
    change_weight: float = 0.0
    log_interval_mean: float = 0.0
    log_interval_variance: float = 0.0
    visits: int = 1
    changes: int = 0
    is_source: bool = False  # a feed or a sitemap, read for the pages that it names

    @classmethod
    def first(cls, now: float, *, is_source: bool = False) -> Self:
        return cls(now, now, 0.0, now, is_source=is_source)

    def visited(self, now: float, changed: bool) -> Self:
        """After a visit that got the page, and found its main content changed or not."""
        interval = max(now - self.visited_at, _SHORTEST_INTERVAL)
        # A page that comes back says nothing about how often it is edited. Nor does an interval
        # in which the clock was set back.
        learnt = (
            self
            if self.gone_at or now < self.visited_at
            else self._with_evidence(interval, changed)
        )
        return learnt._replace(
            visited_at=now,
            changed_at=now if changed else self.changed_at,
            tried_at=now,
            gone_at=0.0,
            failing_time=-1.0,
            visits=self.visits + 1,
            changes=self.changes + changed,
        )

    def visited_after_gap(self, now: float, changed: bool, unknown_visits: int) -> Self:
        """As `visited`, where the visits just before are unknown. It learns no more than when a
        page comes back."""
        return self._replace(gone_at=now, visits=self.visits + unknown_visits).visited(now, changed)

    def failed(self, now: float) -> Self:
        """After a visit that met an outage."""
        return self._replace(tried_at=now, failing_time=self.failing_for(now))

    def failing_for(self, now: float) -> float:
        """Seconds since the first of the failures that no success has followed; else 0."""
        if self.failing_time < 0:
            return 0.0
        return self.failing_time + max(now - self.tried_at, 0.0)

    def gone(self, now: float) -> Self:
        """After a visit that removed the page, or found it still absent."""
        return self._replace(tried_at=now, gone_at=self.gone_at or now)

    def to_bytes(self) -> bytes:
        return _RECORD.pack(FORMAT_VERSION, *self)

    @classmethod
    def from_bytes(cls, record: bytes) -> Self:
        if len(record) != _RECORD.size or record[0] != FORMAT_VERSION:
            refuse_newer("The frontier's revisit state", record[0] if record else 0, FORMAT_VERSION)
            raise DamagedError(
                "The frontier's revisit state is damaged. "
                "Delete the frontier: the next crawl rebuilds it from the corpus."
            )
        return cls._make(_RECORD.unpack(record)[1:])

    def _with_evidence(self, interval: float, changed: bool) -> Self:
        kept = self._chance_of_same_habits(interval, changed)
        quiet_time, weight = self.quiet_time * kept, self.change_weight * kept
        if not changed:
            return self._replace(quiet_time=quiet_time + interval, change_weight=weight)
        share = 1 / (weight + 1)
        deviation = math.log(interval) - self.log_interval_mean
        return self._replace(
            quiet_time=quiet_time,
            change_weight=weight + 1,
            log_interval_mean=self.log_interval_mean + share * deviation,
            log_interval_variance=(1 - share) * (self.log_interval_variance + share * deviation**2),
        )

    def _chance_of_same_habits(self, interval: float, changed: bool) -> float:
        """How much of the old evidence to keep: less, the more this visit contradicts it."""
        typical = math.exp(self.log_interval_mean) if self.change_weight else interval
        odds = (self.change_weight + 0.5) * typical / (self.quiet_time + 0.5 * typical)
        unchanged = math.exp(-math.log1p(odds) * interval / typical)
        same = (1 - _HABIT_CHANGE) * (1 - unchanged if changed else unchanged)
        return max(same / (same + _HABIT_CHANGE / 2), 0.5)
