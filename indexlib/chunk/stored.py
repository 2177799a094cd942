"""The text that a chunk keeps for results, so that searching needs neither corpus nor Arrow.

    stored.records   where each document's record starts, and where the last ends; 8 bytes each
    stored.pages     likewise for each compressed page
    stored.data      the records end to end, cut into pages of 8 KiB, each an LZ4 block

A record is id, URL, title, description and text, with a byte between them that UTF-8 never uses.
"""

from array import array
from itertools import accumulate

import lz4.block

from indexlib.chunk.file import Bytes, ChunkFile

STORED_COLUMNS = ("id", "url", "title", "description", "text")
SEPARATOR = b"\xff"
_PAGE = 8192


def encode_stored(starts: Bytes, records: memoryview) -> dict[str, Bytes]:
    pages = [
        lz4.block.compress(records[start : start + _PAGE])
        for start in range(0, len(records), _PAGE)
    ]
    return {
        "stored.records": starts,
        "stored.pages": array("Q", accumulate(map(len, pages), initial=0)).tobytes(),
        "stored.data": b"".join(pages),
    }


class StoredText:
    def __init__(self, file: ChunkFile) -> None:
        self._file = file
        self._records = file.read("stored.records").cast("Q")
        self._pages = file.read("stored.pages").cast("Q")

    def read(self, row: int) -> list[bytes]:
        """One document's STORED_COLUMNS, in UTF-8."""
        first, start = divmod(self._records[row], _PAGE)
        end = self._records[row + 1] - first * _PAGE
        content = self._page(first)
        if end > _PAGE:
            more = range(first + 1, first + 1 + (end - 1) // _PAGE)
            content = b"".join([content, *map(self._page, more)])
        return content[start:end].split(SEPARATOR, 4)

    def _page(self, page: int) -> bytes:
        start = self._pages[page]
        compressed = self._file.read("stored.data", start, self._pages[page + 1] - start)
        content: bytes = lz4.block.decompress(compressed)
        return content
