"""HTML and XHTML.

The order matters. Hidden text goes before links are read, so that it gives no anchor text;
boilerplate goes after, so that a menu's links count.
"""

import html
import re

from pipelines.convert.charset import transcode
from pipelines.convert.directives import apply_refresh
from pipelines.convert.html.adverts import advert_targets, find_advert_links
from pipelines.convert.html.app_anchors import names_places_by_id
from pipelines.convert.html.boilerplate import remove_boilerplate
from pipelines.convert.html.controls import remove_controls
from pipelines.convert.html.dom import FRAMES, Node, Tree
from pipelines.convert.html.hidden import remove_hidden
from pipelines.convert.html.link_elements import read_anchors
from pipelines.convert.html.metadata import Metadata, read_metadata
from pipelines.convert.html.nesting import flattened
from pipelines.convert.html.nosnippet import MarkedParts
from pipelines.convert.html.styles import sheets_of
from pipelines.convert.html.text import mark_inline, read_text, remove_unread
from pipelines.convert.html.traits import add_traits
from pipelines.convert.link_collector import LinkCollector
from pipelines.convert.options import ConvertOptions
from pipelines.convert.page_dates import parse_date
from pipelines.convert.robots_rules import apply_robots_rules
from pipelines.document import Document, Source

_NEEDS_END_TAG = re.compile(
    rb"<(script|title|style|textarea|iframe|select|a|b|i|em|strong|div|span|nav|header|footer|h\d)"
    rb"(?:[\s/][^<>]*+)?"
)
_CDATA = re.compile(rb"<!\[CDATA\[(.*?)(?:\]\]>|\Z)", re.S)
_MOST_TEXT_OF_SHELL = 40
_ASKS_FOR_SCRIPT = re.compile(r"javascript|loading", re.I)


def convert(source: Source, options: ConvertOptions) -> Document:
    markup, encoding = transcode(source.body, source.headers.get("content-type", ""))
    return convert_markup(markup, source.url, options, encoding)


def convert_xhtml(source: Source, options: ConvertOptions) -> Document:
    """To an HTML parser, `<script/>` opens an element that swallows the rest of the page."""
    markup, encoding = transcode(source.body, source.headers.get("content-type", ""))
    markup = _with_end_tags(markup)
    if b"CDATA[" in markup:
        markup = _CDATA.sub(
            lambda part: html.escape(part[1].decode(), quote=False).encode(), markup
        )
    return convert_markup(markup, source.url, options, encoding)


def convert_markup(
    markup: bytes, url: str | None, options: ConvertOptions, encoding: str = "utf-8"
) -> Document:
    parsed = flattened(markup.decode()).encode() if options.in_worker else markup
    tree = _parsed(parsed)
    metadata = read_metadata(tree)
    links = LinkCollector(url, metadata.base, encoding, names_places_by_id(tree, url))
    sheets = sheets_of(tree)
    scripts = "\n".join(node.text() for node in tree.root.find("script"))
    remove_unread(tree)
    remove_hidden(tree, sheets, scripts, metadata.has_stylesheet)
    add_traits(tree, sheets)
    mark_inline(tree)
    read_anchors(tree, links)
    remove_controls(tree)
    in_adverts = find_advert_links(tree)
    marked = MarkedParts(tree)
    content = _content(tree, metadata.title, options)
    link_characters = tree.body.link_size()
    document = read_text(tree, content, links, url)
    if parsed is not markup and _nosnippet_marks(parsed) < _nosnippet_marks(markup):
        document.restrict(max_snippet=0)  # flattening lost a tag that marked a passage
    document.advert_links = advert_targets(tree, in_adverts, links)
    document.link_characters = link_characters
    for reference in metadata.related:
        links.add(reference)
    document.links = links.links()
    _describe(document, tree, metadata, links, marked)
    if metadata.refresh:
        apply_refresh(document, metadata.refresh, links, url)
    for name in ("robots", options.robot_name.lower()):
        for rules in metadata.named.get(name, ()):
            apply_robots_rules(document, rules, options.robot_name)
    document.needs_javascript = _is_shell(document, tree)
    return document


def _nosnippet_marks(markup: bytes) -> int:
    return markup.lower().count(b"data-nosnippet")


def _with_end_tags(markup: bytes) -> bytes:
    *pieces, rest = markup.split(b"/>")
    closed: list[bytes] = []
    for piece in pieces:
        tag = _NEEDS_END_TAG.fullmatch(piece, piece.rfind(b"<"))
        closed += piece, b"></%b>" % tag[1] if tag else b"/>"
    return b"".join([*closed, rest])


def _parsed(markup: bytes) -> Tree:
    tree = Tree(markup)
    if tree.body.tag == "body" or not tree.root.first("noscript noframes"):
        return tree
    # A frameset has no body. What it shows to browsers without frames is its only text.
    return Tree(
        re.sub(rb"<(/?)(?:frameset|noframes)\b", rb"<\1div", _with_iframes(markup), flags=re.I)
    )


def _with_iframes(markup: bytes) -> bytes:
    return re.sub(rb"<frame\b([^<>]*)>", rb"<iframe\1></iframe>", markup, flags=re.I)


def _content(tree: Tree, title: str, options: ConvertOptions) -> list[Node]:
    """Remove the boilerplate, and give the elements whose text is the page's."""
    if options.boilerplate_selector:
        for node in tree.select(options.boilerplate_selector):
            if node.tag not in ("html", "body"):
                node.remove()
    chosen = tree.select(options.content_selector) if options.content_selector else []
    if not chosen:
        remove_boilerplate(tree, title)
        return [tree.body]
    selected = set(chosen)
    return [node for node in chosen if selected.isdisjoint(node.ancestors())]


def _describe(
    document: Document, tree: Tree, metadata: Metadata, links: LinkCollector, marked: MarkedParts
) -> None:
    h1s = (node.line() for node in tree.root.find("h1") if not marked.touch(node))
    document.title = metadata.title or metadata.first("og:title") or next(filter(None, h1s), "")
    document.description = metadata.first("description", "og:description", "dc.description")
    stated = tree.root.get("lang") or tree.root.get("xml:lang")
    document.lang = stated or metadata.first("content-language")
    times = [node.get("datetime") for node in tree.root.find("time")]
    # A list of posts has many times, and none of them is the page's.
    document.date = metadata.date() or (parse_date(times[0]) if 0 < len(times) < 3 else None)
    document.canonical = links.resolve(metadata.canonical)
    document.feeds = list(dict.fromkeys(filter(None, map(links.resolve, metadata.feeds))))


def _is_shell(document: Document, tree: Tree) -> bool:
    """Whether the page is empty until a script fills it."""
    shows_more = tree.root.first(FRAMES) or "image" in document.contains
    if not tree.root.find("script", with_removed=True) or document.refresh_to or shows_more:
        return False
    text = document.text
    return not text or (len(text) < _MOST_TEXT_OF_SHELL and bool(_ASKS_FOR_SCRIPT.search(text)))
