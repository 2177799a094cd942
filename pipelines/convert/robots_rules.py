"""The rules of a robots meta tag or an X-Robots-Tag header, as Google and Bing define them."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

from indexlib.interchange.dates import read_date
from pipelines.convert.page_dates import parse_date
from pipelines.document import Document

_FLAGS = (
    "all|index|follow|none|noindex|nofollow|nosnippet|noarchive|nocache|noimageindex|notranslate"
)
_RULE = re.compile(
    # A date may hold spaces and commas, so it lasts until another rule begins.
    r"unavailable[_-]after\s*[:=]\s*(?P<date>.{0,80}?)"
    rf"(?=\s*(?:$|;|,(?!\s*\d))|\s+(?:max-|(?:{_FLAGS})\b))"
    r"|(?P<limit>max-[a-z-]+)\s*[:=]\s*(?P<value>[^\s,;]*)"
    r"|(?P<word>[^\s,;:]+)(?P<is_robot>\s*:)?",
    re.I,
)
_ZONE_NAME = re.compile(r"(.*\d) ?([ECMP][SD]T|GMT|UTC?)", re.I)
_LONGEST_SNIPPET = 2**31 - 1


def apply_robots_rules(document: Document, rules: str, robot_name: str) -> None:
    """Obey a list such as `noindex, otherbot: nofollow`. Where rules differ, the stricter holds."""
    for name, value in _rules_for(robot_name, " ".join(rules.split())):
        if name in ("noindex", "none"):
            document.noindex = True
        if name in ("nofollow", "none"):
            document.links = [link._replace(nofollow=True) for link in document.links]
        elif name in ("noarchive", "nocache"):
            document.restrict(noarchive=True)
        elif name == "nosnippet":
            document.restrict(max_snippet=0)
        elif name == "max-snippet" and value.isdecimal():
            document.restrict(max_snippet=min(int(value[:18]), _LONGEST_SNIPPET))
        elif name == "unavailable_after":
            document.restrict(unavailable_after=_moment(value))


def _rules_for(robot_name: str, rules: str) -> Iterator[tuple[str, str]]:
    """Each rule's name and value. A robot's name holds until the next one."""
    is_for_us = True
    for rule in _RULE.finditer(rules):
        name = (rule["word"] or rule["limit"] or "unavailable_after").lower()
        if rule["is_robot"]:
            is_for_us = name in (robot_name.lower(), "*", "robots")
        elif is_for_us:
            yield name, (rule["value"] or rule["date"] or "").strip("\"'")


def _moment(text: str) -> datetime | None:
    """A date in any widely used form. One that can't be read is ignored."""
    zoned = _ZONE_NAME.fullmatch(text)
    try:
        if zoned is None:
            return read_date(text)
        zone = parsedate_to_datetime(f"1 Jan 2000 00:00 {zoned[2]}").tzinfo
        return read_date(zoned[1]).replace(tzinfo=zone).astimezone(UTC)
    except (ValueError, OverflowError):
        return parse_date(text)
