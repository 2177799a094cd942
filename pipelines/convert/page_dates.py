"""Dates as pages, feeds and servers write them."""

import re
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from functools import lru_cache

_YEAR_FIRST = re.compile(r"(?:D:)?(\d{4})(?:[-/.](\d\d?)(?:[-/.](\d\d?))?|(\d\d)(\d\d)|$)")


def parse_date(text: str | None) -> datetime | None:
    """A date in ISO, HTTP, mail or PDF form, in UTC. None if it is none of those."""
    return _parsed(text.strip()[:64]) if text else None


@lru_cache(maxsize=256)  # the pages of a site are often published together
def _parsed(text: str) -> datetime | None:
    for parse in (datetime.fromisoformat, parsedate_to_datetime, _year_first):
        try:
            moment = parse(text)
            return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
        except (ValueError, OverflowError):
            continue
    return None


def _year_first(text: str) -> datetime:
    match = _YEAR_FIRST.match(text)
    if match is None:
        raise ValueError(text)
    year, month, day, *_ = [int(part) for part in match.groups() if part] + [1, 1]
    return datetime(year, month, day)
