"""The stored fields: a segment's own copy of what results show, so a search needs no corpus.

    stored.fields    JSON: the names of a record's fields, in order
    stored.records   where each document's record starts, and where the last ends; 8 bytes each
    stored.pages     likewise for each compressed page
    stored.data      the records end to end, cut into pages of 8 KiB, each an LZ4 block

A record is the fields in UTF-8, with a byte between them that UTF-8 never uses.
"""

import json
from array import array
from io import BytesIO
from itertools import accumulate

import lz4.block

from indexlib.kernels._native import STORED_PAGE, StoredRecords
from indexlib.outline import SectionKind
from indexlib.schema import STORED_FIELDS
from indexlib.segment.file import Bytes, Sections, SegmentFile

SEPARATOR = b"\xff"
LABEL_END = b"\xfe"  # follows each heading and each anchor in the field `sections`
# A segment stores a section's kind by its position here.
KINDS: tuple[SectionKind, ...] = ("heading", "term", "page", "contents")
_FORMAT_1_FIELDS = ("id", "url", "title", "description", "text")


class StoredEncoder:
    """Compresses records as they come. Each has the STORED_FIELDS."""

    def __init__(self) -> None:
        self._record_starts = [bytes(8)]
        self._page_sizes: list[int] = []
        self._data: list[bytes] = []
        self._open_page = b""

    @property
    def size(self) -> int:
        """Of the records so far, before compression."""
        return STORED_PAGE * len(self._page_sizes) + len(self._open_page)

    def add(self, ends: bytes, records: memoryview) -> None:
        """`ends` says where each record ends, counted from the segment's first, in 8 bytes."""
        self._record_starts.append(ends)
        first = STORED_PAGE - len(self._open_page)
        pages: list[Bytes] = [self._open_page + records[:first]]
        pages += [records[at : at + STORED_PAGE] for at in range(first, len(records), STORED_PAGE)]
        self._open_page = bytes(pages.pop())
        self._compress(pages)

    def finish(self) -> Sections:
        if self._open_page:
            self._compress([self._open_page])
        return {
            "stored.fields": json.dumps(STORED_FIELDS).encode(),
            "stored.records": self._record_starts,
            "stored.pages": array("Q", accumulate(self._page_sizes, initial=0)).tobytes(),
            "stored.data": self._data,
        }

    def _compress(self, pages: list[Bytes]) -> None:
        # Each block is freed at once. A list of them would leave the heap full of small holes.
        data = BytesIO()
        self._page_sizes += (data.write(lz4.block.compress(p, store_size=False)) for p in pages)
        self._data.append(data.getvalue())


class StoredFields:
    """Reads the stored fields of one segment's documents."""

    def __init__(self, file: SegmentFile) -> None:
        names = list(_FORMAT_1_FIELDS)
        if "stored.fields" in file.sections:
            names = json.loads(bytes(file.read("stored.fields")))
        self.native = StoredRecords(file.sections, names)

    def read(self, row: int) -> dict[str, bytes]:
        """Each field of the document in this row, in UTF-8. One that the segment lacks is empty."""
        return self.native.read(row, STORED_FIELDS)
