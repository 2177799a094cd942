"""Dates as people and spreadsheets write them in a column."""

import re
from datetime import UTC, date, datetime, timedelta
from email.utils import parsedate_to_datetime

DATE_ORDERS = ("dmy", "mdy")

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_TIME = re.compile(r"[\sT,]+(\d\d?):(\d\d)(?::(\d\d)(?:\.\d+)?)?\s*([ap]m)?\s*(?:z|utc)?$", re.I)
_PART = re.compile(r"(\d+)(?:st|nd|rd|th)?|([^\W\d]+)", re.I)
_SPREADSHEET_EPOCH = datetime(1899, 12, 30)
_LEAST_UNIX_TIME = 10**8
_LEAST_MILLISECONDS = 10**11


def read_date(value: object, order: str | None = None) -> datetime:
    """The moment in UTC. Raises ValueError, with the remedy, if it is unclear or ambiguous."""
    try:
        moment = _moment(value, order)
        return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    except _AmbiguousError:
        raise ValueError("could be day or month first; give --date-order dmy or mdy") from None
    except (ValueError, OverflowError, OSError):
        raise ValueError("isn't a date; write it as 2024-03-31") from None


class _AmbiguousError(Exception):
    pass


def _moment(value: object, order: str | None) -> datetime:
    if isinstance(value, datetime):
        return value
    if isinstance(value, date):
        return datetime(value.year, value.month, value.day)
    text = str(value).strip()[:64]
    if re.fullmatch(r"\d+(\.\d+)?", text) and (number := float(text)) >= _LEAST_UNIX_TIME:
        return datetime.fromtimestamp(number / (1000 if number >= _LEAST_MILLISECONDS else 1), UTC)
    if re.fullmatch(r"\d{5}(\.\d+)?", text):
        return _SPREADSHEET_EPOCH + timedelta(days=float(text))
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        pass
    if re.search(r":\d\d (?:GMT|[+-]\d{4}|[ECMP][SD]T)$", text):
        return parsedate_to_datetime(text)
    time = _TIME.search(text)
    day = datetime(*_calendar_day(text[: time.start()] if time else text, order))
    if time is None:
        return day
    hour = int(time[1]) % 12 + 12 * (time[4].lower() == "pm") if time[4] else int(time[1])
    return day.replace(hour=hour, minute=int(time[2]), second=int(time[3] or 0))


def _calendar_day(text: str, order: str | None) -> tuple[int, int, int]:
    parts = _PART.findall(text)
    numbers = [number for number, _ in parts if number]
    months = [
        _MONTHS.index(word[:3].lower()) + 1 for _, word in parts if word[:3].lower() in _MONTHS
    ]
    if not numbers or len(numbers) + len(months) > 3:
        raise ValueError(text)
    if len(numbers[0]) == 4:
        year, month, day, *_ = (int(numbers[0]), *months, *map(int, numbers[1:]), 1, 1)
        return year, month, day
    year, rest = _year(numbers[-1]), [int(number) for number in numbers[:-1]]
    if months and rest:
        return year, months[0], rest[0]
    first, second = rest
    if order is None and first != second and max(first, second) <= 12 and "." not in text:
        raise _AmbiguousError
    is_month_first = order == "mdy" or (order is None and second > 12)
    return (year, first, second) if is_month_first else (year, second, first)


def _year(digits: str) -> int:
    return datetime.strptime(digits, "%y" if len(digits) == 2 else "%Y").year
