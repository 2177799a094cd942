"""What a page or its headers ask of a crawler: robots rules, a refresh, a canonical URL."""

import re

from pipelines.convert.link_collector import LinkCollector
from pipelines.convert.link_header import links_with_relation
from pipelines.convert.page_dates import parse_date
from pipelines.convert.robots_rules import apply_robots_rules
from pipelines.document import Document, Link, Source

_REFRESH = re.compile(r"\s*(\d{0,9})[\d.]*(?:\s*[;,]\s*|\s+)(?:url\s*=\s*)?(.+)", re.I | re.S)
_LONGEST_REDIRECT_SECONDS = 10
_LONGEST_REDIRECT_NOTICE = 500


def apply_headers(document: Document, source: Source, robot_name: str) -> None:
    """Add what the response's headers say. They hold for every format."""
    headers = source.headers
    document.date = document.date or parse_date(headers.get("last-modified"))
    if "refresh" in headers:
        apply_refresh(document, headers["refresh"], LinkCollector(source.url), source.url)
    for reference in links_with_relation(headers.get("link", ""), "canonical"):
        document.canonical = document.canonical or LinkCollector(source.url).resolve(reference)
    for rules in headers.get("x-robots-tag", "").splitlines():
        apply_robots_rules(document, rules, robot_name)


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
