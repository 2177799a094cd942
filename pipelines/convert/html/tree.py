"""A parsed page, its elements sorted by the part they play.

Each step from the parser into Python costs about as much as parsing the element did, so the
tree is walked once. A removed element stays in the lists, with no parent and no text.
"""

from collections.abc import Callable, Iterator
from typing import Any, cast

from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser, LexborNode

from pipelines.convert.spacing import BREAK, one_line

Node = LexborNode

# Choosing these by the argument's type, at each call, would cost more than the insertion.
insert_before: Callable[[Node, bytes], None] = cast(Any, Node.insert_before)["bytes"]
insert_after: Callable[[Node, bytes], None] = cast(Any, Node.insert_after)["bytes"]

_TAGS = {
    "containers": "div section article main header footer nav aside form ul ol table center",
    "paragraphs": "p",
    "cells": "td",
    "items": "li th",
    "blocks": "dl dd blockquote address figure fieldset details dialog menu dir hgroup "
    "search button label option",
    "fonts": "font",
    "insertions": "ins",
    "headings": "h1 h2 h3 h4 h5 h6 dt caption summary legend figcaption",
    "preformatted": "pre xmp listing plaintext",
    "breaks": "br hr input",
    "emphasis": "b strong em i dfn mark u big",
    "code": "code kbd tt",
    "rows": "tr",
    "anchors": "a area",
    "frames": "frame iframe",
    "images": "img",
    "videos": "video",
    "superscripts": "sup",
    "times": "time",
    "metadata": "title meta link base",
    "scripts": "script",
    "styles": "style",
    "fallbacks": "noscript noframes",
    "unread": "select datalist textarea rp rt annotation-xml desc noembed",
    "drawings": "svg math",
}
_BLANK = LexborHTMLParser("")
_PART_OF_TAG_ID = {
    _BLANK.create_node(tag).tag_id: part for part, tags in _TAGS.items() for tag in tags.split()
}


class Tree:
    def __init__(self, markup: bytes) -> None:
        parser = LexborHTMLParser(markup, options=LexborDocumentOptions.WO_EVENTS)
        assert parser.root is not None
        self.root: Node = parser.root
        self.body: Node = parser.body or parser.root
        self._parts: dict[str, list[Node]] = {part: [] for part in _TAGS}
        lists = {tag_id: self._parts[part] for tag_id, part in _PART_OF_TAG_ID.items()}
        for node in self.root.traverse():
            if (tag_id := node.tag_id) in lists:
                lists[tag_id].append(node)

    def __getitem__(self, part: str) -> list[Node]:
        """The elements that play a part, in page order."""
        return self._parts[part]

    def remaining(self, part: str) -> list[Node]:
        return [node for node in self._parts[part] if node.parent is not None]


def line_of(node: Node) -> str:
    """An element's text, on one line."""
    return one_line(node.text_lexbor())


def size_of(node: Node) -> int:
    """The length of an element's text, about as a reader would count it."""
    text = node.text(strip=True)
    return len(text) - text.count(BREAK)


def link_size_of(node: Node) -> int:
    text = "".join([link.text(strip=True) for link in node.css("a[href]")])
    return len(text) - text.count(BREAK)


def ancestors(node: Node) -> Iterator[Node]:
    parent = node.parent
    while parent is not None and parent.is_element_node:
        yield parent
        parent = parent.parent


def names_of(node: Node) -> str:
    """An element's classes, id and role, in lower case."""
    attributes = node.attributes
    return " ".join(attributes.get(name) or "" for name in ("class", "id", "role")).lower()
