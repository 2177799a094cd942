"""Word, PowerPoint, Excel, OpenDocument, RTF and EPUB, through anydoc's local parser."""

import io
import re
import zipfile
from itertools import groupby

import anydoc

from pipelines.convert import large_office
from pipelines.convert.link_collector import LinkCollector
from pipelines.convert.options import ConvertOptions
from pipelines.convert.page_dates import parse_date
from pipelines.convert.spacing import one_line, tidy_lines, tidy_text
from pipelines.convert.titles import best_title
from pipelines.convert.xml import parse_xml
from pipelines.document import ConversionError, Document, Source

_OPEN_XML = "application/vnd.openxmlformats-officedocument"
_CONTENT_TYPES = {
    "doc": "application/msword",
    "ppt": "application/vnd.ms-powerpoint",
    "xls": "application/vnd.ms-excel",
    "docx": f"{_OPEN_XML}.wordprocessingml.document",
    "pptx": f"{_OPEN_XML}.presentationml.presentation",
    "xlsx": f"{_OPEN_XML}.spreadsheetml.sheet",
    "odt": "application/vnd.oasis.opendocument.text",
    "odp": "application/vnd.oasis.opendocument.presentation",
    "ods": "application/vnd.oasis.opendocument.spreadsheet",
    "rtf": "application/rtf",
    "epub": "application/epub+zip",
}
_MAX_PROPERTIES_BYTES = 1024 * 1024
_MOST_XLS_TREE_BYTES = 4 << 20
# The memory to allow for a tree, per byte of its source. A sheet of numbers takes about 100.
_TEXT_GROWTH, _SHEET_GROWTH, _XLS_GROWTH = 64, 256, 512
_TABLE_SYNTAX = re.compile(r"\\(.)|^\|(?: --- \|)+$|^## |\||<br>", re.M)


def convert(source: Source, options: ConvertOptions) -> Document:
    kind = anydoc.format_from_bytes(source.body)
    if kind is None:
        return Document(noindex=True, problem="it is damaged, or an archive that isn't a document")
    filetype = "xls" if kind == "xlsx" and not source.body.startswith(b"PK") else kind
    try:
        document = _content(source, kind, filetype, options.memory_mb << 20)
    except anydoc.ConvertError as error:
        raise ConversionError(f"the {filetype} file can't be read: {error}") from error
    stated = _properties(source.body)
    document.title = best_title(stated.get("title", ""), document.text)
    document.description = stated.get("description", "")
    document.date = parse_date(stated.get("created") or stated.get("date"))
    document.filetype, document.content_type = filetype, _CONTENT_TYPES[filetype]
    return document


def _content(source: Source, kind: anydoc.Format, filetype: str, memory: int) -> Document:
    if filetype == "xls" and len(source.body) > min(_MOST_XLS_TREE_BYTES, memory // _XLS_GROWTH):
        return _large_xls(source.body)
    text_bytes = large_office.text_bytes(source.body)
    # anydoc aborts the process when memory runs out, so there is no trying it first.
    growth = _SHEET_GROWTH if filetype in ("xlsx", "ods") else _TEXT_GROWTH
    if text_bytes > min(large_office.MOST_TREE_BYTES, memory // growth):
        return large_office.read(source.body, source.url)
    try:
        parsed = anydoc.to_document(source.body, kind)
    except anydoc.ResourceLimitError:
        if not text_bytes:
            raise
        return large_office.read(source.body, source.url)
    reader = _Reader(LinkCollector(source.url))
    blocks = [*parsed.blocks, *(block for note in parsed.notes for block in note.blocks)]
    return Document(
        text=tidy_text(reader.blocks(blocks)),
        headings=tidy_lines(reader.headings),
        emphasis=tidy_lines(reader.emphasis),
        links=reader.links.links(),
        contains=sorted(reader.contains),
    )


def _large_xls(body: bytes) -> Document:
    """By way of Markdown, which needs no Python object for each cell."""
    markdown = anydoc.to_markdown_bytes(body, "xlsx")
    text = _TABLE_SYNTAX.sub(lambda found: found[1] or " ", markdown)
    return Document(text=tidy_text(text), contains=["table"])


class _Reader:
    """Gives the text of anydoc's blocks, and notes what else it meets on the way."""

    def __init__(self, links: LinkCollector) -> None:
        self.links = links
        self.headings: list[str] = []
        self.emphasis: list[str] = []
        self.contains: set[str] = set()

    def blocks(self, blocks: list[anydoc.Block]) -> str:
        return "\n".join(map(self._block, blocks))

    def _block(self, block: anydoc.Block) -> str:
        if (table := block.table) is not None:
            self.contains.add("table")
            rows = ([slot.cell for slot in row] for row in table.grid)
            return "\n".join(
                " ".join(self.blocks(cell.blocks) for cell in row if cell) for row in rows
            )
        if (items := block.list) is not None:
            return "\n".join(self.blocks(item.blocks) for item in items.items)
        if (quoted := block.blocks) is not None:
            return self.blocks(quoted)
        text = block.text or self._inlines(block.content or [])
        if block.kind == "heading":
            self.headings.append(text)
        elif block.kind == "code_block":
            self.contains.add("code")
        return text

    def _inlines(self, inlines: list[anydoc.Inline]) -> str:
        parts = []
        for is_stressed, run in groupby(inlines, _is_stressed):
            parts.append("".join(map(self._inline, run)))
            if is_stressed:
                self.emphasis.append(parts[-1])
        return "".join(parts)

    def _inline(self, inline: anydoc.Inline) -> str:
        if inline.kind == "link":
            text = self._inlines(inline.content or [])
            if inline.target and inline.target.kind == "external":
                self.links.add(inline.target.value, one_line(text))
            return text
        if inline.kind == "image":
            self.contains.add("image")
            return f" {inline.alt or ''} "
        return "\n" if inline.kind == "line_break" else inline.text or ""


def _is_stressed(inline: anydoc.Inline) -> bool:
    return inline.style is not None and (inline.style.bold or inline.style.italic)


def _properties(body: bytes) -> dict[str, str]:
    """The title, date and the like that a zipped format states about itself."""
    try:
        with zipfile.ZipFile(io.BytesIO(body)) as archive:
            for name in archive.namelist():
                if name in ("docProps/core.xml", "meta.xml") or name.endswith(".opf"):
                    with archive.open(name) as part:
                        root = parse_xml(Source(None, part.read(_MAX_PROPERTIES_BYTES)))
                    elements = reversed(list(root.iter("{*}*")))
                    return {each.tag.rpartition("}")[2]: each.text or "" for each in elements}
    except (zipfile.BadZipFile, ConversionError):
        pass  # an older format, or damage that the text has survived
    return {}
