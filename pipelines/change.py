"""Whether a page's content has changed, as opposed to the clock that it shows."""

import re

from indexlib.sketches import fingerprint

_CLOCK = re.compile(r":\d\d:\d\d")
_STAMP_WORDS = (
    r"generated|rendered|served|updated|modified|retrieved|printed|built|as of|today|now"
    r"|current (?:date|time)|server time|time ?stamp|visit(?:or)?s?|views?|hits"
)
_MONTH_OR_DAY = (
    r"\b(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec|mon|tue|wed|thu|fri|sat|sun)[a-z]{0,6}\b"
)
_TIME = r"\d\d?:\d\d:\d\d(?:[.,]\d+)?(?: ?[ap]m\b)?"
_MOMENT = re.compile(
    rf"\d{{4}}-\d\d-\d\d[T ]{_TIME}|{_TIME}"
    r"|\b(?:\d{1,4}|an?) (?:second|minute|hour|day|week|month|year)s? ago\b",
    re.I,
)
_STAMP_NUMBER = re.compile(
    rf"(?:\b(?:{_STAMP_WORDS})\b(?: (?:at|on|in|is|number))?[:#]? #?)"
    rf"(?:\d|{_MONTH_OR_DAY})(?:[\d\s.,:/+TZ-]|{_MONTH_OR_DAY}|\b(?:at|[ap]m|utc|gmt)\b)*"
    r"|\b\d[\d,.]{0,12} (?:views|visits|visitors|hits)\b",
    re.I,
)
_DIGIT = re.compile(r"\d")
_LONGEST_STAMP = 120
_EDGE_LINES = 5


def change_fingerprint(title: str, text: str) -> int:
    """A hash of the content that ignores timestamps, "5 minutes ago" and visitor counters."""
    lines = text.split("\n")
    if " ago" in text or _CLOCK.search(text):
        lines = [
            _MOMENT.sub("", line) if " ago" in line or _CLOCK.search(line) else line
            for line in lines
        ]
    # Stamps stand at a page's start or end; searching every line would double a page's cost.
    for number in {*range(len(lines))[:_EDGE_LINES], *range(len(lines))[-_EDGE_LINES:]}:
        start, ending = lines[number][:-_LONGEST_STAMP], lines[number][-_LONGEST_STAMP:]
        if _DIGIT.search(ending):
            lines[number] = start + _STAMP_NUMBER.sub("", ending)
    return fingerprint(title, "\n".join(lines))
