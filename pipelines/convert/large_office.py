"""Zipped office files that are too large to parse as a tree are read as a stream of tags.

That gives their text, headings and links in little memory, but no emphasis.
"""

import io
import re
import zipfile
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from datetime import datetime, timedelta
from functools import lru_cache
from typing import IO
from xml.parsers import expat

from lxml import etree

from pipelines.convert.formats import MAX_TEXT_CHARACTERS
from pipelines.convert.link_collector import LinkCollector
from pipelines.convert.spacing import tidy_lines, tidy_text
from pipelines.document import Document

MOST_TREE_BYTES = 16 << 20
"""A file with more XML than this is streamed, however much memory a worker has."""

_TEXT_PART = re.compile(
    r"content\.xml|word/(?:document|footnotes|endnotes)\d*\.xml"
    r"|(?:ppt|xl)/(?:\w+/)?(?:slide|notesSlide|sheet)\d*\.xml"
)
_SHARED_STRINGS = "xl/sharedStrings.xml"
_BLOCKS = frozenset(["p", "h", "c", "si"])  # paragraph, heading, cell, shared string
_ROWS = frozenset(["tr", "table-row", "row"])
_SPACES = frozenset(["tab", "br", "cr", "s", "line-break"])
_BUILT_IN_DATE_FORMATS = {str(number) for number in (*range(14, 18), 22)}
_DATE_FORMAT = re.compile(r'(?:"[^"]*"|\[[^\]]*\]|\\.|[^"\[\\dy])*+[dy]', re.I)
_BLOCK_BYTES = 1 << 16


def text_bytes(body: bytes) -> int:
    """The unpacked size of the parts that `read` would read; 0 for a format that it can't."""
    with suppress(zipfile.BadZipFile), zipfile.ZipFile(io.BytesIO(body)) as archive:
        names = {*_text_parts(archive), _SHARED_STRINGS}
        return sum(part.file_size for part in archive.infolist() if part.filename in names)
    return 0


def read(body: bytes, url: str | None) -> Document:
    problem = None
    with zipfile.ZipFile(io.BytesIO(body)) as archive:
        is_open_document = "content.xml" in archive.namelist()
        reader = _StreamReader(LinkCollector(url), ("p", "h") if is_open_document else ("t",))
        if "xl/workbook.xml" in archive.namelist():
            reader = _SheetReader(reader.links, archive)
        for name in _text_parts(archive):
            try:
                with archive.open(name) as part:
                    reader.read(part)
            except expat.ExpatError as error:
                problem = f"{name} is damaged, and was read only in part: {error}"
            folder, _, file = name.rpartition("/")
            for relation in _elements(archive, f"{folder}/_rels/{file}.rels", "Relationship"):
                if relation.get("Type", "").endswith("/hyperlink"):
                    reader.links.add(relation.get("Target"))
    return Document(
        text=tidy_text(reader.text.getvalue()),
        headings=tidy_lines(reader.headings),
        links=reader.links.links(),
        contains=["table"] if reader.has_table else [],
        problem=problem,
    )


class _StreamReader:
    """Takes the parser's events. It writes a line for each paragraph, and for each table row."""

    def __init__(self, links: LinkCollector, text_tags: Collection[str]) -> None:
        self.links = links
        self.text = io.StringIO()
        self.headings: list[str] = []
        self.has_table = False
        self._text_tags = text_tags
        self._pieces: list[str] = []
        self._cell: Mapping[str, str] = {}
        self._open_texts = self._open_rows = 0
        self._is_heading = False

    def read(self, part: IO[bytes]) -> None:
        parser = expat.ParserCreate()
        parser.buffer_text = True
        parser.StartElementHandler, parser.EndElementHandler = self._start, self._end
        parser.CharacterDataHandler = self._data
        # Tidying shortens the text, which must still be seen to pass the limit.
        while self.text.tell() < 2 * MAX_TEXT_CHARACTERS and (block := part.read(_BLOCK_BYTES)):
            parser.Parse(block)

    def _start(self, tag: str, attributes: Mapping[str, str]) -> None:
        name = _local_name(tag)
        if name in self._text_tags:
            self._open_texts += 1
            self._is_heading |= name == "h"
        elif name == "c":
            self._cell = attributes
        elif name in _ROWS:
            self._open_rows += 1
            self.has_table = True
        elif name in _SPACES:
            self._pieces.append(" ")
        elif name == "pStyle":
            self._is_heading = any(each.startswith("Heading") for each in attributes.values())
        elif name == "a":
            self.links.add(attributes.get("xlink:href"))

    def _data(self, text: str) -> None:
        if self._open_texts:
            self._pieces.append(text)

    def _end(self, tag: str) -> None:
        name = _local_name(tag)
        if name in self._text_tags:
            self._open_texts -= 1
        if name in _BLOCKS:
            self._end_block(name, "".join(self._pieces))
            self._pieces.clear()
        elif name in _ROWS:
            self._open_rows -= 1
            self.text.write("\n")

    def _end_block(self, name: str, text: str) -> None:
        if text:
            self.text.write(text + (" " if self._open_rows else "\n"))
        if self._is_heading:
            self.headings.append(text)
            self._is_heading = False


class _SheetReader(_StreamReader):
    """In Excel's sheets, a cell may hold the number of a shared string, or a count of days."""

    def __init__(self, links: LinkCollector, archive: zipfile.ZipFile) -> None:
        super().__init__(links, ("t", "v"))
        self._strings: list[str] = []
        self._date_styles = _date_styles(archive)
        properties = _elements(archive, "xl/workbook.xml", "workbookPr")
        is_1904 = any(each.get("date1904") in ("1", "true") for each in properties)
        self._epoch = datetime(1904, 1, 1) if is_1904 else datetime(1899, 12, 30)
        for sheet in _elements(archive, "xl/workbook.xml", "sheet"):
            self.text.write(sheet.get("name", "") + "\n")
        if _SHARED_STRINGS in archive.namelist():
            with archive.open(_SHARED_STRINGS) as part:
                self.read(part)

    def _end_block(self, name: str, text: str) -> None:
        if name == "si":
            self._strings.append(text)
        elif text:
            super()._end_block(name, self._shown(text))

    def _shown(self, value: str) -> str:
        kind = self._cell.get("t", "n")
        with suppress(ValueError, IndexError, OverflowError):
            if kind == "s":
                return self._strings[int(value)]
            if kind == "n" and self._cell.get("s") in self._date_styles:
                moment = self._epoch + timedelta(seconds=round(float(value) * 86400))
                return str(moment).removesuffix(" 00:00:00")
            if kind == "n" and "." in value:
                return f"{float(value):.15g}"
        return value


@lru_cache(maxsize=1024)
def _local_name(tag: str) -> str:
    return tag.rpartition(":")[2]


def _text_parts(archive: zipfile.ZipFile) -> list[str]:
    return sorted(filter(_TEXT_PART.fullmatch, archive.namelist()), key=lambda n: (len(n), n))


def _elements(archive: zipfile.ZipFile, name: str, path: str) -> Iterator[Mapping[str, str]]:
    """The attributes of the elements at a path such as `cellXfs/xf`, in a part that is small."""
    with suppress(KeyError, etree.XMLSyntaxError), archive.open(name) as part:
        parser = etree.XMLParser(resolve_entities=False, no_network=True)
        steps = "/".join(f"{{*}}{step}" for step in path.split("/"))
        yield from (each.attrib for each in etree.parse(part, parser).iterfind(f".//{steps}"))


def _date_styles(archive: zipfile.ZipFile) -> set[str]:
    formats = _BUILT_IN_DATE_FORMATS | {
        each.get("numFmtId", "")
        for each in _elements(archive, "xl/styles.xml", "numFmts/numFmt")
        if _DATE_FORMAT.match(each.get("formatCode", ""))
    }
    styles = enumerate(_elements(archive, "xl/styles.xml", "cellXfs/xf"))
    return {str(number) for number, style in styles if style.get("numFmtId") in formats}
