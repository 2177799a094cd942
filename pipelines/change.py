"""Whether a page's content has changed, as opposed to the clock that it shows."""

import re

from indexlib.sketches import fingerprint

_NAME = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec|mon|tue|wed|thu|fri|sat|sun)[a-z]{0,6}"
_DATE = (
    rf"(?:{_NAME},? )?(?:\d{{1,4}}[-/.]\d\d?[-/.]\d{{1,4}}|\d\d? {_NAME},? \d{{4}}"
    rf"|{_NAME} \d\d?(?:,? \d{{4}})?)"
)
_ZONE = r"(?: ?[ap]m\b)?(?: ?(?:z|utc|gmt|[+-]\d\d:?\d\d)\b)?"
# To the second, it is a clock's reading. To the minute, it may be an opening time.
_MOMENT = re.compile(
    rf"\b(?:{_DATE}(?:T|,? | at ))?\d\d?:\d\d:\d\d(?:[.,]\d+)?{_ZONE}"
    r"|\b(?:\d{1,4}|an?) (?:second|minute|hour|day|week|month|year)s? ago\b",
    re.I,
)
_AGO = re.compile(r"go(?<= ago)\b")  # led by its rarest letter, it is found fastest
_CLOCK = re.compile(r":\d\d:\d\d")
_STAMP = re.compile(
    r"\b(?:(?:generated|rendered|served|updated|modified|retrieved|printed|built|as of|today"
    r"|(?:current|server) (?:date|time)|time ?stamp)(?: (?:at|on|in|is))?:? "
    rf"(?:{_DATE}|\d{{10,19}}(?:\.\d+)?|[\d.]+ ?(?:ms|s|seconds)\b|(?=\d\d?:\d\d))"
    rf"(?:(?:T|,? | at )?\d\d?:\d\d{_ZONE})?"
    r"|(?:visitors?|visits|views|hits)(?: number)?:? #?\d[\d,]*"
    r"|\d[\d,.]{0,12} (?:views|visits|visitors|hits)\b)",
    re.I,
)
_DIGIT = re.compile(r"\d")
_LONGEST_STAMP = 120
_EDGE_LINES = 4


def change_fingerprint(title: str, text: str) -> int:
    """A hash of the content that ignores timestamps, "5 minutes ago" and visitor counters."""
    if _AGO.search(text) or _CLOCK.search(text):
        text = "\n".join(
            _MOMENT.sub("", line) if " ago" in line or _CLOCK.search(line) else line
            for line in text.split("\n")
        )
    # Stamps stand at a page's start or end; searching every line would double a page's cost.
    *first, rest = text.split("\n", _EDGE_LINES)
    last = rest.rsplit("\n", _EDGE_LINES)
    middle, last = last[:-_EDGE_LINES], last[-_EDGE_LINES:]
    lines = [*map(_without_stamp, first), *middle, *map(_without_stamp, last)]
    return fingerprint(title, "\n".join(lines))


def _without_stamp(line: str) -> str:
    ending = line[-_LONGEST_STAMP:]
    return line[:-_LONGEST_STAMP] + _STAMP.sub("", ending) if _DIGIT.search(ending) else line
