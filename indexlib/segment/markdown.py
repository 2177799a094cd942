"""Each document's Markdown and outline. Hits need neither, so they lie apart from the records.

    markdown.starts   where each document's frame starts, and where the last ends; 8 bytes each
    markdown.data     a zstd frame for each document that has Markdown or an outline

Markdown is mostly the text again, so a frame is compressed with the stored text as its prefix. It
holds six columns of 32-bit numbers for the outline, and then the Markdown. The headings and the
anchors are in the record, as labels; see outlines.py.
"""

from array import array
from itertools import accumulate
from typing import Any

from indexlib.outline import Section
from indexlib.segment.file import Sections, SegmentFile
from indexlib.segment.stored import KINDS, LABEL_END
from indexlib.segment.withholding import shown_markdown
from indexlib.storage.zstd import zstd
from indexlib.text.markdown import paragraphs

NUMBERS = ("level", "kind", "text_start", "text_end", "markdown_start", "markdown_end")
_LEVEL = 3
_SHORTEST_PREFIX = 8


def encode_frame(text: bytes, numbers: bytes, markdown: bytes) -> bytes:
    """One document's frame. `numbers` has a column for each of NUMBERS."""
    return zstd.compress(numbers + markdown, _LEVEL, zstd_dict=_prefix(text))


def encode_frames(frames: list[bytes]) -> Sections:
    """The two sections, given each document's frame or an empty string."""
    starts = array("Q", accumulate(map(len, frames), initial=0))
    return {"markdown.starts": starts.tobytes(), "markdown.data": frames}


def read_markdown(
    file: SegmentFile, row: int, text: bytes, labels: bytes
) -> tuple[str, list[Section]]:
    """The Markdown and the outline of the document in this row, given those of its fields."""
    start = end = 0
    if "markdown.starts" in file.sections:
        start, end = file.read("markdown.starts", 8 * row, 16).cast("Q")
    if start == end:
        return paragraphs(text.decode()), []
    frame = file.read("markdown.data", start, end - start)
    content = zstd.decompress(frame, zstd_dict=_prefix(text))
    names = [label.decode() for label in labels.split(LABEL_END)[:-1]]
    count = len(names) // 2
    numbers = array("i", content[: 4 * len(NUMBERS) * count])
    sections = []
    for at in range(count):
        level, kind, *offsets = numbers[at::count]
        heading, anchor = names[2 * at : 2 * at + 2]
        sections.append(Section(level, heading, anchor or None, KINDS[kind], *offsets))
    if markdown := content[4 * len(numbers) :].decode():
        return markdown, sections
    return shown_markdown(text.decode(), "", sections, [])


def _prefix(text: bytes) -> Any:
    return zstd.ZstdDict(text.ljust(_SHORTEST_PREFIX), is_raw=True).as_prefix
