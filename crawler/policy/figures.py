"""Tells the numbers in a page that may be its content from those that any generated page has."""

import calendar
import re
from contextlib import suppress
from datetime import date, timedelta
from typing import NamedTuple
from urllib.parse import unquote

_MONTH_NAMES = "|".join(filter(None, (*calendar.month_name, *calendar.month_abbr))).lower()
_YEAR = r"(?:1[7-9]|2[01])\d\d"
_DAY = r"\d{1,2}(?:\.|[^\W\d]{1,2})?"
_DATE = re.compile(
    rf"(?<![\d.])(?:{_YEAR}([-/.])\d\d?\1\d\d?t?|\d\d?([-/.])\d\d?\2{_YEAR}"
    r"|\d{1,4} ?[年년](?: ?\d\d? ?[月월](?: ?\d\d? ?[日일])?)?"
    rf"|{_DAY} (?:\w\w )?[^\W\d]{{3,}}[.,]? (?:\w\w )?{_YEAR}(?!\d)"
    rf"|\b(?:{_MONTH_NAMES})\.? (?:{_DAY},? )?{_YEAR}(?!\d))"
)
_FIGURE = re.compile(
    r"(?<![a-z\d])(?:"
    r"(?P<stamp>\d\d?:\d\d(?::\d\d(?:\.\d+)?)?|\d+(?:\.\d+)? ?(?:ms|s|secs?|seconds)\b"
    r"|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|\d{10,}(?:\.\d+)?"
    r"|(?=[a-z]{0,30}\d)(?:(?=\d{0,30}[a-f])[0-9a-f]{8,}|[a-z\d]{20,}))"
    r"|(?P<number>\d+(?:[.,]\d+)*))"
)
_NEXT_PART = r"(?:[-/_.]|&[ymd][a-z]*=)"  # as in &month=
_DATES_IN_URLS = [
    re.compile(rf"(?<![\d.]){pattern}(?!\d)")
    for pattern in (
        rf"(?P<year>{_YEAR}){_NEXT_PART}(?P<month>\d\d?)(?:{_NEXT_PART}(?P<day>\d\d?))?",
        rf"(?P<year>{_YEAR})(?P<month>\d\d)(?P<day>\d\d)",
        rf"(?:(?P<day>\d\d?){_NEXT_PART})?(?P<month>\d\d?){_NEXT_PART}(?P<year>{_YEAR})",
    )
]
_ANY_YEAR = re.compile(rf"{_YEAR}|[年년]")
_NUMBER = re.compile(r"\d{1,18}")
_SHORTEST_RUN_OF_DAYS = 5
_YEARS_AHEAD = 10  # a timetable may reach this far
_FIRST_YEAR = 1800


class Figures(NamedTuple):
    numbers: list[str]  # prices, measurements, part numbers
    stamps: list[str]  # times, durations, hashes and ids, which may differ at each request
    is_dated: bool = False  # the page's URL holds a date


def figures_of(path: str, text: str) -> Figures:
    """Leaves out dates, a calendar's grid, and whatever follows from the URL's path and query."""
    path, day = unquote(path).lower(), _date_in(path)
    if day and not _FIRST_YEAR <= day.year <= date.today().year + _YEARS_AHEAD:
        return Figures([], [], is_dated=True)
    found = _FIGURE.findall(without_dates(text.lower()))
    echoes = {int(number) + step for number in _NUMBER.findall(path) for step in (-1, 0, 1)}
    echoes |= _numbers_around(day) if day else set()
    numbers = _without_days([number for _, number in found if number])
    return Figures(
        [each for each in numbers if _integer(each) not in echoes],
        [stamp for stamp, _ in found if stamp and stamp not in path],
        is_dated=day is not None,
    )


def without_dates(text: str) -> str:
    """`text` is in lower case. A word between a day and a year is a month, in any language."""
    return _DATE.sub(" ", " ".join(text.split())) if _ANY_YEAR.search(text) else text


def _date_in(path: str) -> date | None:
    for pattern in _DATES_IN_URLS:
        if found := pattern.search(path):
            with suppress(ValueError):
                return date(int(found["year"]), int(found["month"]), int(found["day"] or 1))
    return None


def _numbers_around(day: date) -> set[int]:
    """What a calendar says of a day: its week, its place in the year, and its neighbours."""
    numbers = {day.timetuple().tm_yday}
    for step in (-7, -1, 0, 1, 7):
        other = day + timedelta(step)
        numbers |= {other.day, other.month, other.isocalendar().week}
    return numbers


def _without_days(numbers: list[str]) -> list[str]:
    """Drop the runs such as 29 30 1 2 3."""
    kept: list[str] = []
    run: list[str] = []
    for number in [*numbers, ""]:
        last, this = _integer(run[-1]) if run else 0, _integer(number)
        if not (0 < last <= 31 and (this == last + 1 or (this == 1 and last >= 28))):
            kept += run if len(run) < _SHORTEST_RUN_OF_DAYS else []
            run = []
        run.append(number)
    return kept


def _integer(number: str) -> int:
    """-2, which no URL echoes, for a number that is not whole."""
    return int(number) if _NUMBER.fullmatch(number) else -2
