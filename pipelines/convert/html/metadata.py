"""What a page says about itself, outside its text."""

import re
from dataclasses import dataclass, field
from datetime import datetime

from pipelines.convert.html.dom import Node, Tree
from pipelines.convert.page_dates import parse_date

_DATE_NAMES = (
    "article:published_time",
    "datepublished",
    "date",
    "dc.date",
    "dcterms.date",
    "dc.date.issued",
    "dcterms.issued",
    "dcterms.created",
    "citation_publication_date",
    "article:modified_time",
    "dcterms.modified",
    "last-modified",
)
_PUBLISHED = re.compile(r'"datePublished"\s*:\s*"([^"]+)"')
_FEED_TYPES = ("application/rss+xml", "application/atom+xml", "application/rdf+xml")


@dataclass
class Metadata:
    title: str = ""
    base: str | None = None
    canonical: str | None = None
    refresh: str | None = None
    published: str | None = None
    has_stylesheet: bool = False
    feeds: list[str] = field(default_factory=list)
    related: list[str] = field(default_factory=list)
    """The next page, and this page in other languages."""
    named: dict[str, list[str]] = field(default_factory=dict)
    """The contents of the meta elements, by their name in lower case."""

    def first(self, *names: str) -> str:
        return next((self.named[name][0] for name in names if name in self.named), "")

    def date(self) -> datetime | None:
        return parse_date(self.published) or parse_date(self.first(*_DATE_NAMES))


def read_metadata(tree: Tree) -> Metadata:
    found = Metadata(has_stylesheet=bool(tree.root.first("style")))
    for node in tree.root.find("title meta link base"):
        tag = node.tag
        if tag == "link":
            _read_link(found, node)
        elif tag == "base":
            found.base = found.base or node.get("href")
        elif tag == "title":
            if not found.title and all(each.tag != "svg" for each in node.ancestors()):
                found.title = node.line()
        elif content := node.get("content").strip():
            keys = ("name", "property", "http-equiv", "itemprop")
            name = next(filter(None, map(node.get, keys)), "").strip().lower()
            found.named.setdefault(name, []).append(content)
            # Inside noscript, a refresh leads to a notice for browsers without JavaScript.
            if name == "refresh" and all(each.tag != "noscript" for each in node.ancestors()):
                found.refresh = found.refresh or content
    for script in tree.root.find("script", having="type"):
        is_data = script.get("type") == "application/ld+json"
        if is_data and (published := _PUBLISHED.search(script.text())):
            found.published = found.published or published[1]
    return found


def _read_link(found: Metadata, node: Node) -> None:
    reference = node.get("href")
    relations = node.get("rel").lower().split()
    if not reference:
        return
    if "stylesheet" in relations:
        found.has_stylesheet = True
    elif "canonical" in relations:
        found.canonical = found.canonical or reference
    elif "sitemap" in relations or node.get("type").lower() in _FEED_TYPES:
        found.feeds.append(reference)
    elif "next" in relations or ("alternate" in relations and "hreflang" in node.attributes):
        found.related.append(reference)
