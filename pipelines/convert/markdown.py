"""Markdown, by way of the HTML that it stands for."""

import re

from markdown_it import MarkdownIt

from indexlib.text.restrictions import shown_text, withheld_spans
from pipelines.convert.charset import decode
from pipelines.convert.html import convert_markup
from pipelines.convert.options import ConvertOptions
from pipelines.convert.page_dates import parse_date
from pipelines.convert.plain import first_line
from pipelines.document import Document, Source

_FRONT_MATTER = re.compile(r"---\r?\n(\w+:.*?)\n---\r?\n", re.S)
_FIELD = re.compile(r"""^(\w+):[ \t]*["']?(.*?)["']?\r?$""", re.M)
_PARSER = MarkdownIt().enable(["table", "strikethrough"])


def convert(source: Source, options: ConvertOptions) -> Document:
    text = decode(source.body, source.headers.get("content-type", ""), is_markup=False)
    stated: dict[str, str] = {}
    if front_matter := _FRONT_MATTER.match(text):
        stated = dict(_FIELD.findall(front_matter[1]))
        text = text[front_matter.end() :]
    markup = f"<article>{_PARSER.render(text)}".encode(errors="ignore")
    document = convert_markup(markup, source.url, options)
    shown = shown_text(document.text, withheld_spans(document.text, document.nosnippet))
    document.title = stated.get("title") or document.title or first_line(shown)
    document.description = stated.get("description", "")
    document.date = parse_date(stated.get("date"))
    document.lang = stated.get("lang")
    return document
