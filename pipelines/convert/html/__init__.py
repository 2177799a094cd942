"""HTML and XHTML.

The order matters. Hidden text goes before links are read, so that it gives no anchor text;
boilerplate goes after, so that a menu's links count.
"""

import html
import re

from pipelines.charset import decode
from pipelines.convert.dates import parse_date
from pipelines.convert.directives import apply_refresh, apply_robots_rules
from pipelines.convert.html.anchors import read_anchors
from pipelines.convert.html.boilerplate import remove_boilerplate
from pipelines.convert.html.hidden import remove_hidden
from pipelines.convert.html.metadata import Metadata, read_metadata
from pipelines.convert.html.nesting import flattened
from pipelines.convert.html.text import mark_blocks, read_text, remove_unread
from pipelines.convert.html.tree import Node, Tree, ancestors, line_of
from pipelines.convert.links import LinkCollector
from pipelines.convert.options import Options
from pipelines.document import Document, Source

_NEEDS_END_TAG = re.compile(
    r"<(script|title|style|textarea|iframe|select|a|b|i|em|strong|div|span|nav|header|footer|h\d)"
    r"(?:[\s/][^<>]*+)?"
)
_CDATA = re.compile(r"<!\[CDATA\[(.*?)(?:\]\]>|\Z)", re.S)
_MOST_TEXT_OF_SHELL = 40
_ASKS_FOR_SCRIPT = re.compile(r"javascript|loading", re.I)


def convert(source: Source, options: Options) -> Document:
    markup, encoding = decode(source.body, source.headers.get("content-type", ""))
    return convert_markup(markup, source.url, options, encoding)


def convert_xhtml(source: Source, options: Options) -> Document:
    """To an HTML parser, `<script/>` opens an element that swallows the rest of the page."""
    markup, encoding = decode(source.body, source.headers.get("content-type", ""))
    markup = _with_end_tags(markup)
    if "<![" in markup:
        markup = _CDATA.sub(lambda section: html.escape(section[1], quote=False), markup)
    return convert_markup(markup, source.url, options, encoding)


def convert_markup(
    markup: str, url: str | None, options: Options, encoding: str = "utf-8"
) -> Document:
    tree = _parsed(flattened(markup) if options.in_worker else markup)
    metadata = read_metadata(tree)
    links = LinkCollector(url, metadata.base, encoding)
    sheet = "\n".join(node.text() for node in tree["styles"])
    scripts = "\n".join(node.text() for node in tree["scripts"])
    remove_unread(tree)
    remove_hidden(tree, sheet, scripts, metadata.has_stylesheet)
    mark_blocks(tree)
    anchors = read_anchors(tree, links)
    document = read_text(tree, _content(tree, metadata.title, options))
    document.link_characters = sum([size for node, size in anchors if node.parent is not None])
    for reference in metadata.related:
        links.add(reference)
    document.links = links.links()
    _describe(document, tree, metadata, links)
    if metadata.refresh:
        apply_refresh(document, metadata.refresh, links, url)
    for name in ("robots", options.robot_name.lower()):
        for rules in metadata.named.get(name, ()):
            apply_robots_rules(document, rules, options.robot_name)
    document.needs_javascript = _is_shell(document, tree)
    return document


def _with_end_tags(markup: str) -> str:
    *pieces, rest = markup.split("/>")
    closed = []
    for piece in pieces:
        tag = _NEEDS_END_TAG.fullmatch(piece, piece.rfind("<"))
        closed += piece, f"></{tag[1]}>" if tag else "/>"
    return "".join([*closed, rest])


def _parsed(markup: str) -> Tree:
    tree = Tree(markup)
    if tree.body.tag == "body" or not tree["fallbacks"]:
        return tree
    # A frameset has no body. What it shows to browsers without frames is its only text.
    return Tree(
        re.sub(r"<(/?)(?:frameset|noframes)\b", r"<\1div", _with_iframes(markup), flags=re.I)
    )


def _with_iframes(markup: str) -> str:
    return re.sub(r"<frame\b([^<>]*)>", r"<iframe\1></iframe>", markup, flags=re.I)


def _content(tree: Tree, title: str, options: Options) -> list[Node]:
    """Remove the boilerplate, and give the elements whose text is the page's."""
    if options.boilerplate_selector:
        for node in tree.body.css(options.boilerplate_selector):
            if node.tag not in ("html", "body"):
                node.decompose()
    chosen = tree.body.css(options.content_selector) if options.content_selector else []
    if not chosen:
        remove_boilerplate(tree, title)
        return [tree.body]
    ids = {node.mem_id for node in chosen}
    return [node for node in chosen if all(each.mem_id not in ids for each in ancestors(node))]


def _describe(document: Document, tree: Tree, metadata: Metadata, links: LinkCollector) -> None:
    h1s = (line_of(node) for node in tree["headings"] if node.tag == "h1")
    document.title = metadata.title or metadata.first("og:title") or next(filter(None, h1s), "")
    document.description = metadata.first("description", "og:description", "dc.description")
    stated = tree.root.attributes
    document.lang = (
        stated.get("lang") or stated.get("xml:lang") or metadata.first("content-language")
    )
    times = [node.attrs.get("datetime") for node in tree.remaining("times")]
    # A list of posts has many times, and none of them is the page's.
    document.date = metadata.date() or (parse_date(times[0]) if 0 < len(times) < 3 else None)
    document.canonical = links.resolve(metadata.canonical)
    document.feeds = list(dict.fromkeys(filter(None, map(links.resolve, metadata.feeds))))


def _is_shell(document: Document, tree: Tree) -> bool:
    """Whether the page is empty until a script fills it."""
    shows_more = tree.remaining("frames") or "image" in document.contains
    if not tree["scripts"] or document.refresh_to or shows_more:
        return False
    text = document.text
    return not text or (len(text) < _MOST_TEXT_OF_SHELL and bool(_ASKS_FOR_SCRIPT.search(text)))
