"""Finds the page and the section that a typed or pasted address names."""

from urllib.parse import unquote

from indexlib.outline import Section
from indexlib.search.results import Document
from indexlib.search.shard_interface import Shards
from indexlib.urls import split_route_anchor, typed_url


def find_page(shards: Shards, name: str) -> Document | None:
    """The document with this id or URL, or the one whose section it leads to."""
    url = typed_url(name) or name
    if found := shards.find(name) or shards.find(url):
        return found
    if in_route := split_route_anchor(url):
        page = shards.find(typed_url(in_route[0]) or in_route[0])
        return page if page and section_at(page, name) else None
    return None


def section_at(page: Document, url: str) -> Section | None:
    """The page's section whose anchor the URL ends in."""
    in_route = split_route_anchor(url.strip())
    if in_route and typed_url(url) == page.url:  # there, the id is a part of the page's address
        return None
    # The anchors of an app's front page are whole routes, as in `/?id=usage`.
    anchors = {unquote(url.partition("#")[2]), *map(unquote, in_route[1:] if in_route else ())}
    return next((each for each in page.sections if each.anchor in anchors), None)
