"""The text that a chunk keeps for results, so that searching needs neither corpus nor Arrow.

    stored.records   where each document's record starts, and where the last ends; 8 bytes each
    stored.pages     likewise for each compressed page
    stored.data      the records end to end, cut into pages of 16 KiB, each an LZ4 block

A record is id, URL, title, description and text, with a byte between them that UTF-8 never uses.
"""

import struct
from array import array
from itertools import accumulate

import lz4.block

from indexlib.chunk.file import Bytes, ChunkFile

STORED_COLUMNS = ("id", "url", "title", "description", "text")
SEPARATOR = b"\xff"
_PAGE = 16384
_BOUNDS = struct.Struct("<QQ")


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


def read_stored(file: ChunkFile, row: int) -> list[bytes]:
    """One document's STORED_COLUMNS, in UTF-8."""
    start, end = _BOUNDS.unpack(file.read("stored.records", 8 * row, _BOUNDS.size))
    first, skipped = divmod(start, _PAGE)
    pages = [_read_page(file, page) for page in range(first, (end - 1) // _PAGE + 1)]
    return b"".join(pages)[skipped : skipped + end - start].split(SEPARATOR, 4)


def read_ids(file: ChunkFile, rows: list[int]) -> list[str]:
    return [read_stored(file, row)[0].decode() for row in rows]


def _read_page(file: ChunkFile, page: int) -> bytes:
    start, end = _BOUNDS.unpack(file.read("stored.pages", 8 * page, _BOUNDS.size))
    content: bytes = lz4.block.decompress(file.read("stored.data", start, end - start))
    return content
