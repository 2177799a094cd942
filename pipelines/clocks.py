"""Finding the parts of a text that are readings of a clock or of a visitor counter.

A "stamp" is such a reading in the page's text, as in "Generated at 10:11:12".

A time or a number is content unless there is evidence against it: it is labelled as a stamp of the
page's generation, or it is the time of the fetch.
"""

import re
import time
from collections.abc import Iterator
from datetime import UTC, datetime
from functools import lru_cache
from itertools import islice

from indexlib.interchange.dates import DATE_ORDERS, read_date

_TOLERANCE_SECONDS = 90
_DAY = 86400
_ZONE_STEP_SECONDS = 1800
_WIDEST_ZONE_SECONDS = 14 * 3600
_EDGE_LINES = 6
_LONGEST_STAMP = 160
# A page with more times than this is a log or a timetable.
_MOST_TIMES = 3

_NAME = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec|mon|tue|wed|thu|fri|sat|sun)[a-z]{0,6}"
_DATE = (
    rf"(?:{_NAME},? )?(?P<date>\d{{1,4}}[-/.]\d\d?[-/.]\d{{1,4}}|\d\d? {_NAME},? \d{{4}}"
    rf"|{_NAME} \d\d?(?:,? \d{{4}})?)"
)
_TIME = (
    r"(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d)(?:[.,]\d+)?)?(?: ?(?P<half>[ap])m\b)?"
    r"(?P<zone> ?(?:z|utc|gmt|[a-z]{1,2}[sd]t|[ecw]et|[+-]\d\d:?\d\d)\b)?(?: (?P<year>\d{4})\b)?"
)
_MOMENT = re.compile(rf"\b(?=\d|{_NAME})(?:{_DATE})?(?:(?(date)(?:T|,? | at )){_TIME})?", re.I)
_CLOCK_TIME = re.compile(r":\d\d:\d\d")
_UNIX_TIME = re.compile(r"\b(\d{10})(?:\d{3}|\d{6}|\d{9}|\.\d+)?\b")
_DIGIT = re.compile(r"[0-9]")
# Every line with a stamp has one of these hints, which are much faster to find.
_NUMBER_HINT = re.compile(r":\d\d|1\d{9}")
_WORD_HINTS = (
    *("view", "visit", "hits", "accessed", "generated", "rendered", "serve", "built", "created"),
    *("loaded", "printed", "retrieved", "current", "today", "updated", "modified", "as of"),
    *("now", "time"),
)

# A stamp is a clause of its own, which "Dinner is served at 19:00" isn't.
_START = r"(?:^|(?<=[|·•—–(\[])|(?<=[.,;-] )) ?"
_END = r"(?= ?(?:$|[|·•—–)\]]|[.,;!](?: |$)|- ))"
_PAGE = r"(?:(?:this |the )?(?:page|document|site|report|index) (?:was |has been )?)"
_GENERATION_LABEL = re.compile(
    rf"{_START}(?:{_PAGE}?(?:last |automatically |auto-?)?(?:generated|rendered)"
    rf"|{_PAGE}(?:served|built|created|loaded|printed|retrieved)|served(?= in)"
    r"|(?:the )?(?:current|server) (?:date|time)|today(?= is))"
    r"(?: by [^|]{1,40}?)?(?: (?:at|on|in|is))?:? $",
    re.I,
)
_PRESENT_LABEL = re.compile(r"\b(?:updated|modified|as of|today|now|time)(?: \w\w)?:? $", re.I)
_DURATION = re.compile(r"\b\d[\d.]{0,12} ?(?:ms|s|secs?|(?:milli)?seconds)\b", re.I)
_COUNTER = re.compile(
    rf"{_START}(?:(?:you are (?:the |our )?|total |page ?)?(?:visitors?|visits|views|hits)"
    r"(?: (?:number|no\.|count|counter|today|so far))?:? #?\d+(?:[,.]\d+)*"
    r"|\d+(?:[,.]\d+)* (?:page ?)?(?:views|visits|visitors|hits)(?: today| so far| online)?"
    rf"|{_PAGE}?(?:viewed|visited|accessed) \d+(?:[,.]\d+)* times){_END}",
    re.I,
)
_AGO = re.compile(r"go(?<= ago)\b")  # faster to find than a pattern that starts with a space
_AGE = re.compile(
    rf"{_START}(?:{_PAGE}?(?:last )?(?:posted|published|updated|modified|edited|generated|asked"
    r"|answered|submitted)(?: by [^|]{1,40}?)?:? |(?=\w+ (?:second|minute|hour)))"
    r"(?P<age>(?:about )?(?:\d{1,4}|an?) (?:second|minute|hour|day|week|month|year)s? ago)"
    rf"(?:{_END}|(?= by ))",
    re.I,
)

Span = tuple[int, int]


class FetchTime:
    """The time of one fetch, by the crawler's clock and by the server's."""

    def __init__(self, *moments: datetime | None) -> None:
        self._nows = [moment.timestamp() for moment in moments if moment]

    def is_now(self, unix_time: float) -> bool:
        return any(abs(unix_time - now) <= _TOLERANCE_SECONDS for now in self._nows)

    def is_recent(self, unix_time: float) -> bool:
        """Whether it is at most a day before the fetch."""
        return any(unix_time >= now - _DAY for now in self._nows)

    def without_readings(self, text: str) -> tuple[str, list[str]]:
        """The text without its readings of clocks and counters, and those readings."""
        kept, readings, position = [], [], 0
        for start, end in sorted({*self._stamps(text), *_ages(text)}):
            if start >= position:
                kept.append(text[position:start])
                readings.append(text[start:end])
            position = max(position, end)
        return "\1".join([*kept, text[position:]]), list(dict.fromkeys(readings))

    def _stamps(self, text: str) -> list[Span]:
        """The places of counters, of labelled generation times, and of the present time."""
        times = list(islice(_CLOCK_TIME.finditer(text), _MOST_TIMES + 1))
        is_log = len(times) > _MOST_TIMES
        # Stamps stand at a page's start or end. Searching every line would double a page's cost.
        lines = {*_edge_lines(text), *(_line_at(text, each.start()) for each in times)}
        if not lines:
            return []
        counters, labelled, current = [], [], []
        for start, end in lines:
            start = max(start, end - _LONGEST_STAMP)
            line = text[start:end]
            counters += [_shifted(span, start) for span in _counters_in(line)]
            for found in _times_in(line):
                before = line[: found.start()]
                if _GENERATION_LABEL.search(before):
                    labelled.append(_shifted(found.span(), start))
                elif self._is_current(found, bool(_PRESENT_LABEL.search(before)), is_log):
                    current.append(_shifted(found.span(), start))
        if len({text[start:end] for start, end in current}) > 1:
            current = []  # a clock shows one time, and a log of recent events several
        kinds = (counters, labelled, current)
        return [span for spans in kinds if len(spans) <= _MOST_TIMES for span in spans]

    def _is_current(self, found: re.Match[str], has_label: bool, is_log: bool) -> bool:
        """Whether a match of `_times_in` gives the time of the fetch."""
        if found.re is _DURATION or (is_log and not has_label):
            return False
        if found.re is _UNIX_TIME:
            return self.is_now(int(found[1]))
        if not has_label and found["second"] is None:
            return False  # it may be an opening time
        midnights = _midnights(found)
        if found["hour"] is None:
            return any(
                -_DAY / 2 < now - day < 1.5 * _DAY for day in midnights for now in self._nows
            )
        hour = int(found["hour"])
        if found["half"]:
            hour = hour % 12 + 12 * (found["half"].lower() == "p")
        seconds = 3600 * hour + 60 * int(found["minute"]) + int(found["second"] or 30)
        if found["date"]:
            offsets = [day + seconds - now for day in midnights for now in self._nows]
            return any(
                abs(offset) <= _WIDEST_ZONE_SECONDS
                and _is_near_multiple(offset, _ZONE_STEP_SECONDS)
                for offset in offsets
            )
        # Many times are the present in some zone, so other zones count only with a label.
        period = _ZONE_STEP_SECONDS if has_label else _DAY
        zones = (0, time.localtime().tm_gmtoff)
        return any(
            _is_near_multiple(seconds - zone - now, period) for now in self._nows for zone in zones
        )


@lru_cache(maxsize=256)
def _counters_in(line: str) -> list[Span]:
    return [found.span() for found in _COUNTER.finditer(line)]


@lru_cache(maxsize=256)
def _times_in(line: str) -> list[re.Match[str]]:
    patterns = (_MOMENT, _UNIX_TIME, _DURATION)
    return [found for pattern in patterns for found in pattern.finditer(line) if found[0]]


def _midnights(moment: re.Match[str]) -> set[float]:
    """The start of each day that a moment's date could mean, as a Unix time."""
    date = moment["date"]
    if date is None:
        return set()
    if date[0].isalpha() and not date[-4:].isdigit():
        date += f" {moment['year'] or datetime.now(UTC).year}"
    days = set()
    for order in DATE_ORDERS:
        try:
            days.add(read_date(date, order).timestamp())
        except ValueError:
            continue
    return days


def _is_near_multiple(seconds: float, period: int) -> bool:
    return min(seconds % period, -seconds % period) <= _TOLERANCE_SECONDS


def _ages(text: str) -> Iterator[Span]:
    """The places of relative times, such as "Posted 5 minutes ago"."""
    for mark in _AGO.finditer(text):
        start = max(mark.start() - _LONGEST_STAMP, 0)
        start = max(start, text.rfind("\n", start, mark.start()) + 1)
        line = text[start : mark.end() + 8].partition("\n")[0]
        yield from (_shifted(each.span("age"), start) for each in _AGE.finditer(line))


def _edge_lines(text: str) -> list[Span]:
    """The first and last lines that may hold a stamp."""
    spans, start, end = [], 0, len(text)
    for line in text.split("\n", _EDGE_LINES)[:_EDGE_LINES]:
        if _may_hold_stamp(line[-_LONGEST_STAMP:]):
            spans.append((start, start + len(line)))
        start += len(line) + 1
    for line in text.rsplit("\n", _EDGE_LINES)[: -_EDGE_LINES - 1 : -1]:
        if _may_hold_stamp(line[-_LONGEST_STAMP:]):
            spans.append((end - len(line), end))
        end -= len(line) + 1
    return spans


@lru_cache(maxsize=4096)  # a site's pages begin and end with the same lines
def _may_hold_stamp(line: str) -> bool:
    if _DIGIT.search(line) is None:
        return False
    return bool(_NUMBER_HINT.search(line)) or any(map(line.lower().__contains__, _WORD_HINTS))


def _line_at(text: str, position: int) -> Span:
    end = text.find("\n", position)
    return text.rfind("\n", 0, position) + 1, end if end >= 0 else len(text)


def _shifted(span: Span, offset: int) -> Span:
    return span[0] + offset, span[1] + offset
