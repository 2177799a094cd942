"""XML of any vocabulary, read leniently. No entity is ever expanded or fetched."""

import html
import re
from html.entities import html5
from typing import Any

from lxml import etree

from pipelines.charset import decode
from pipelines.convert.options import Options
from pipelines.convert.spacing import one_line, tidy_lines
from pipelines.document import ConversionError, Document, Source

Element = Any

_MAX_DEPTH = 256  # libxml2's
_AMPERSAND = re.compile(r"<!\[CDATA\[(.*?)(?:\]\]>|\Z)|&(?:(#\w{1,9};)|(\w+;))?", re.S)
_DECLARATION = re.compile(r"\s*(?:<\?xml\s[^>]*>)?")


def convert(source: Source, options: Options) -> Document:
    root = parse_xml(source)
    log = root.getroottree().parser.error_log
    is_cut = any("depth" in error.message for error in log)
    titles = [one_line(text_of(title)) for title in root.iter("{*}title")]
    for element in root.iter(etree.Element):
        # Elements amid text are inline; the others are fields, each on a line of its own.
        if not (element.text or "").strip() and not any((e.tail or "").strip() for e in element):
            for child in element:
                child.tail = "\u2029"
    return Document(
        title=titles[0] if titles else "",
        headings=titles,
        text="\n".join(tidy_lines(text_of(root).split("\u2029"))),
        problem=f"only what lies within {_MAX_DEPTH} levels was kept" if is_cut else None,
        lang=root.get("{http://www.w3.org/XML/1998/namespace}lang"),
    )


def parse_xml(source: Source) -> Element:
    text = decode(source.body, source.headers.get("content-type", "")).text
    text = _AMPERSAND.sub(_escaped, _DECLARATION.sub("", text, count=1))
    parser = etree.XMLParser(
        recover=True, resolve_entities=False, no_network=True, remove_comments=True, remove_pis=True
    )
    root = etree.fromstring(text.encode(), parser) if text.strip() else None
    if root is None:
        raise ConversionError("it isn't XML, though it begins so")
    return root


def text_of(element: Element) -> str:
    return "".join(element.itertext())


def _escaped(match: re.Match[str]) -> str:
    """Mend a bare `&`, and spell out HTML's entities, which feeds use without declaring them."""
    section, number, name = match.groups()
    if section is not None:
        return html.escape(section)
    if number:
        return html.escape(html.unescape(match[0]))  # the number may be that of no character
    return html.escape(html5.get(name or "", match[0]))
