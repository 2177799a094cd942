"""The words of a page: blocks separate them, and inline elements don't."""

import re
from collections.abc import Iterator

from pipelines.convert.html.tree import Node, Tree, ancestors, insert_after, insert_before
from pipelines.convert.spacing import BREAK, join_blocks, tidy_lines
from pipelines.document import Document

_LONGEST_ALT = 300
# Anything longer is a styled passage, or a tag that was never closed.
_LONGEST_STRESSED = 500
_LONGEST_SCRIPT_NOTICE = 300
_LONGEST_ROW_NAME = 100
_BREAK = BREAK.encode()
_FIRST_LINE = re.compile(rf"[^\s{BREAK}][^{BREAK}]*")
_LETTER = re.compile(r"[^\W\d_]")
_FILE_NAME = re.compile(r"\S+\.(?:png|jpe?g|gif|svg|webp)", re.I)
_VIDEO_PLAYER = re.compile(r"youtube(?:-nocookie)?\.com/embed|player\.vimeo\.com|/videos?/embed")


def remove_unread(tree: Tree) -> None:
    """Remove what a browser doesn't show as text."""
    for part in ("scripts", "styles", "unread", "metadata"):
        for node in tree[part]:
            node.decompose()
    for drawing in tree["drawings"]:
        drawing.strip_tags(["annotation", "metadata"], recursive=True)
        for label in drawing.css("text"):
            label.insert_before(_BREAK)
        drawing.insert_after(" ")
    for node in tree["frames"] + tree["videos"]:
        for child in node.iter(include_text=True):
            child.decompose()
    for node in tree["fallbacks"]:
        text = node.text().strip()
        is_notice = len(text) < _LONGEST_SCRIPT_NOTICE and "javascript" in text.lower()
        if is_notice or not text or node.tag == "noframes":
            node.decompose()


def mark_blocks(tree: Tree) -> None:
    """Put a break at the edges of every block, and each image's description in its place."""
    for part in ("containers", "paragraphs", "blocks", "headings", "preformatted", "fallbacks"):
        for node in tree[part]:
            insert_before(node, _BREAK)
            insert_after(node, _BREAK)
    # An item or a cell ends where the next begins, or where its list or table ends.
    for part in ("items", "cells", "breaks"):
        for node in tree[part]:
            insert_before(node, _BREAK)
    for node in tree["images"]:
        alt = node.attrs.get("alt") or ""
        node.insert_after(" " if _FILE_NAME.fullmatch(alt) else f" {alt[:_LONGEST_ALT]} ")
    for node in tree["superscripts"]:
        if node.text()[:1].isdigit():
            node.insert_before(" ")  # a footnote's number is no part of the word before it


def read_text(tree: Tree, content: list[Node]) -> Document:
    """The text of the `content` elements, and what stands out in it."""
    inside = {node.mem_id for node in content}

    def part(name: str) -> list[Node]:
        """It may hold removed elements, which have no text."""
        if tree.body.mem_id in inside:
            return tree[name]
        return [n for n in tree[name] if any(e.mem_id in inside for e in (n, *ancestors(n)))]

    def shown(name: str) -> Iterator[Node]:
        return (node for node in part(name) if node.parent is not None)

    is_present = {
        "image": any(shown("images")),
        "video": any(shown("videos"))
        or any(_VIDEO_PLAYER.search(node.attrs.get("src") or "") for node in shown("frames")),
        "code": any(shown("preformatted")) or any(node.tag == "code" for node in shown("code")),
        "table": any(shown("rows")),
    }
    headings = _short_lines(part("headings")) + _row_names(part("rows"))
    emphasis = _short_lines(part("emphasis"))
    for node in shown("preformatted"):
        if node.mem_id not in inside:
            insert_before(node, node.text_lexbor().encode().replace(b"\n", _BREAK))
            node.decompose()
    return Document(
        text=join_blocks(BREAK.join(map(Node.text_lexbor, content))),
        headings=headings,
        # What is left of the code is inline: names that the author marked out.
        emphasis=emphasis + _short_lines(part("code")),
        contains=[name for name, present in is_present.items() if present],
    )


def _short_lines(nodes: list[Node]) -> list[str]:
    return tidy_lines(map(Node.text_lexbor, nodes), _LONGEST_STRESSED)


def _row_names(rows: list[Node]) -> list[str]:
    """The first line of each row's first cell, which names the row as a dt names its dd."""
    cells = (next(row.iter(), None) for row in rows)
    lines = (_FIRST_LINE.search(cell.text()) for cell in cells if cell is not None)
    names = tidy_lines([line[0] for line in lines if line], _LONGEST_ROW_NAME)
    return list(filter(_LETTER.search, names))
