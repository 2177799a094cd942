"""What a page or its headers ask of a crawler: robots rules, a refresh, a canonical URL."""

import re

from pipelines.convert.dates import parse_date
from pipelines.convert.links import LinkCollector
from pipelines.document import Document, Link, Source

_RULES_WITH_VALUES = ("max-snippet", "max-image-preview", "max-video-preview", "unavailable_after")
_REFRESH = re.compile(r"\s*(\d{0,9})[\d.]*(?:\s*[;,]\s*|\s+)(?:url\s*=\s*)?(.+)", re.I | re.S)
_CANONICAL_HEADER = re.compile(r"""<([^<>]*)>[^<]*?;\s*rel\s*=\s*"?canonical\b""", re.I)
_LONGEST_REDIRECT_SECONDS = 10
_LONGEST_REDIRECT_NOTICE = 500


def apply_headers(document: Document, source: Source, robot_name: str) -> None:
    """Add what the response's headers say. They hold for every format."""
    headers = source.headers
    document.date = document.date or parse_date(headers.get("last-modified"))
    if "refresh" in headers:
        apply_refresh(document, headers["refresh"], LinkCollector(source.url), source.url)
    if not document.canonical and (match := _CANONICAL_HEADER.search(headers.get("link", ""))):
        document.canonical = LinkCollector(source.url).resolve(match[1])
    for rules in headers.get("x-robots-tag", "").splitlines():
        apply_robots_rules(document, rules, robot_name)


def apply_robots_rules(document: Document, rules: str, robot_name: str) -> None:
    """Obey a list such as `noindex, otherbot: nofollow`, where a name holds until the next."""
    words: set[str] = set()
    is_for_us = True
    for rule in rules.lower().replace(";", ",").split(","):
        name, colon, rest = (part.strip() for part in rule.partition(":"))
        if colon and name not in _RULES_WITH_VALUES and " " not in name:
            is_for_us = name in (robot_name.lower(), "*", "robots")
            rule = rest
        if is_for_us and ":" not in rule:
            words.update(rule.split())
    if words & {"noindex", "none"}:
        document.noindex = True
    if words & {"nofollow", "none"}:
        document.links = [link._replace(nofollow=True) for link in document.links]


def apply_refresh(document: Document, value: str, links: LinkCollector, url: str | None) -> None:
    """A refresh is a redirect if it leaves no time to read the page, and otherwise a link."""
    match = _REFRESH.match(value)
    if match is None:
        return
    reference = match[2].strip()
    if reference[:1] in ("'", '"'):
        reference = reference[1:].partition(reference[0])[0]
    target = links.resolve(reference)
    if target is None or target == url:
        return
    seconds = int(match[1] or 0)
    is_notice = len(document.text) <= _LONGEST_REDIRECT_NOTICE
    if seconds == 0 or (is_notice and seconds <= _LONGEST_REDIRECT_SECONDS):
        document.refresh_to = target
    if all(link.target != target for link in document.links):
        document.links.append(Link(target))
