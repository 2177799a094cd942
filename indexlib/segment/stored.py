"""The text that a segment keeps for results, so that searching needs neither corpus nor Arrow.

    stored.records   where each document's record starts, and where the last ends; 8 bytes each
    stored.pages     likewise for each compressed page
    stored.data      the records end to end, cut into pages of 8 KiB, each an LZ4 block

A record is id, URL, title, description and text, with a byte between them that UTF-8 never uses.
"""

from array import array
from itertools import accumulate

import lz4.block

from indexlib.kernels._native import STORED_PAGE
from indexlib.segment.file import Bytes

STORED_COLUMNS = ("id", "url", "title", "description", "text")
SEPARATOR = b"\xff"


def encode_stored(starts: Bytes, records: memoryview) -> dict[str, Bytes]:
    pages = [
        lz4.block.compress(records[start : start + STORED_PAGE], store_size=False)
        for start in range(0, len(records), STORED_PAGE)
    ]
    return {
        "stored.records": starts,
        "stored.pages": array("Q", accumulate(map(len, pages), initial=0)).tobytes(),
        "stored.data": b"".join(pages),
    }
