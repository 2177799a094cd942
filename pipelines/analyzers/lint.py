"""A linter for bad HTML and for the broken links that show on one page."""

import re
from collections import Counter
from collections.abc import Iterator
from urllib.parse import unquote

from selectolax.lexbor import LexborHTMLParser

from indexlib.urls import resolve_url
from pipelines.analyzers import markup_of, tree_of
from pipelines.items import PageItem

_MOST_OF_A_KIND = 100
_NEEDS_END_TAG = (
    "a|article|b|blockquote|button|code|div|dl|em|footer|form|h[1-6]|header|i|main|nav|ol|pre"
    "|section|select|span|strong|table|title|ul"
)
_TAG = re.compile(
    r"<!--.*?(?:-->|\Z)|<(?P<raw>script|style|textarea)\b.*?(?:</(?P=raw)|\Z)"
    rf"|<(?P<slash>/?)(?P<name>{_NEEDS_END_TAG})(?=[\s>])[^<>]*+(?<!/)>",
    re.I | re.S,
)


def lint(page: PageItem) -> dict[str, list[str]] | None:
    """The page's faults by kind. Links to missing pages come from `freshdex analysis`."""
    markup, tree = markup_of(page), tree_of(page)
    if markup is None or tree is None:
        return None
    faults: dict[str, list[str]] = {}
    for kind, detail in (*_broken_links(tree, page.url), *_bad_html(markup, tree)):
        if len(faults.setdefault(kind, [])) < _MOST_OF_A_KIND:
            faults[kind].append(detail)
    return faults or None


def _broken_links(tree: LexborHTMLParser, url: str | None) -> Iterator[tuple[str, str]]:
    places = {node.id for node in tree.css("[id]")} | {"", "top"}
    places |= {node.attributes["name"] for node in tree.css("a[name]")}
    references = (node.attributes["href"] or "" for node in tree.css("a[href],area[href]"))
    for reference in dict.fromkeys(references):
        if resolve_url(reference, url or "http://localhost/") is None:
            yield "malformed_link", reference
        elif reference.startswith("#") and not {reference[1:], unquote(reference[1:])} & places:
            yield "missing_fragment", reference


def _bad_html(markup: str, tree: LexborHTMLParser) -> Iterator[tuple[str, str]]:
    if "<!doctype" not in markup[:4096].lower():
        yield "missing_element", "!doctype"
    title = tree.css_first("title")
    if title is None or not title.text().strip():
        yield "missing_element", "title"
    for element_id, count in Counter(node.id for node in tree.css("[id]")).items():
        if count > 1:
            yield "repeated_id", element_id or ""
    for image in tree.css("img:not([alt])"):
        yield "image_without_alt", (image.attributes.get("src") or "")[:200]
    balance: Counter[str] = Counter()
    for tag in _TAG.finditer(markup):
        if tag["name"]:
            balance[tag["name"].lower()] += -1 if tag["slash"] else 1
    for name, surplus in balance.items():
        if surplus:
            yield "unclosed_tag" if surplus > 0 else "stray_end_tag", name
