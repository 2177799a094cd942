"""The hours of the day in which a crawl may send requests."""

import re
from datetime import datetime
from typing import NamedTuple, Self

from indexlib.errors import UsageError

_TIME = r"([01]?\d|2[0-4])(?::([0-5]\d))?"
_SPAN = re.compile(rf"\s*{_TIME}\s*(?:-|–|to)\s*{_TIME}\s*")
_DAY = 86_400


class CrawlHours(NamedTuple):
    """Seconds after midnight. An end before the start is on the next day."""

    start: int
    end: int

    @classmethod
    def parse(cls, text: str) -> Self:
        span = _SPAN.fullmatch(text)
        if span is None:
            raise UsageError(f"CRAWL_HOURS={text} isn't a span of hours. Write it as 21:00-06:00.")
        start_hour, start_minute, end_hour, end_minute = map(int, span.groups("0"))
        return cls(start_hour * 3600 + start_minute * 60, end_hour * 3600 + end_minute * 60)

    def opens_in(self, now: datetime) -> int:
        """Seconds until requests may be sent: 0 within the hours."""
        since_start = (now.hour * 3600 + now.minute * 60 + now.second - self.start) % _DAY
        length = (self.end - self.start) % _DAY or _DAY
        return 0 if since_start < length else _DAY - since_start
