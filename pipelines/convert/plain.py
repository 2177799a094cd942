"""Plain text."""

import re

from pipelines.convert.charset import decode
from pipelines.convert.options import ConvertOptions
from pipelines.convert.spacing import tidy_text
from pipelines.document import Document, Source

_LONGEST_FIRST_LINE = 120
_WORD = re.compile(r"\w")


def convert(source: Source, options: ConvertOptions) -> Document:
    decoded = decode(source.body, source.headers.get("content-type", ""), is_markup=False)
    text = tidy_text(decoded)
    return Document(title=first_line(text), text=text)


def first_line(text: str) -> str:
    """A title for a file that states none: its first line with a word, cut at a space."""
    line = next((line for line in text[:2000].split("\n") if _WORD.search(line)), "")
    if len(line) <= _LONGEST_FIRST_LINE:
        return line
    return line[:_LONGEST_FIRST_LINE].rsplit(" ", 1)[0] + "…"
