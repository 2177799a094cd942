"""Click popularity as a version stores it. Searching reads this, so its imports stay light.

    magic | format | entries | checksum | sorted slots | their scores
      4       u32      u64       u64      u64 each       f32 each

A page is known by its key. Format 1, whose index kept only the key's high half, used that half.
"""

import struct
from bisect import bisect_left
from collections.abc import Mapping

import xxhash

from indexlib.errors import DamagedError
from indexlib.storage.store import refuse_newer

FORMAT_VERSION = 2
# A click says much about the query that led to it, and little about others.
QUERY_SHARE = 0.75

_MAGIC = b"FDXP"
_HEADER = struct.Struct("<4sIQQ")


def normal_query(query: str) -> str:
    """The spelling under which a query's clicks are counted."""
    return " ".join(query.casefold().split())


def slots_of(query: str, key: int) -> tuple[int, int]:
    """The lookup keys of a page's overall score, and of its score for the query."""
    return key, xxhash.xxh3_64_intdigest(normal_query(query).encode(errors="replace"), seed=key)


def encode_popularity(scores: Mapping[int, float]) -> bytes:
    slots = sorted(scores)
    body = struct.pack(f"<{len(slots)}Q{len(slots)}f", *slots, *(scores[slot] for slot in slots))
    return _HEADER.pack(_MAGIC, FORMAT_VERSION, len(slots), xxhash.xxh3_64_intdigest(body)) + body


class Popularity:
    """Each page's click score, overall and for each query."""

    def __init__(self, body: memoryview, entries: int, format_version: int) -> None:
        self._unused_bits = 32 if format_version == 1 else 0
        self._slots = body[: entries * 8].cast("Q")
        self._scores = body[entries * 8 :].cast("f")

    @classmethod
    def from_bytes(cls, stored: bytes) -> "Popularity":
        damaged = DamagedError("the click popularity is damaged; `build --full` makes it again")
        if len(stored) < _HEADER.size or not stored.startswith(_MAGIC):
            raise damaged
        _, format_version, entries, checksum = _HEADER.unpack_from(stored)
        refuse_newer("The click popularity", format_version, FORMAT_VERSION)
        body = memoryview(stored)[_HEADER.size :]
        if len(body) != entries * 12 or xxhash.xxh3_64_intdigest(body) != checksum:
            raise damaged
        return cls(body, entries, format_version)

    def score(self, query: str, key: int) -> float:
        """From 0 to 1, for the document with this key."""
        key >>= self._unused_bits
        if not (overall := self._find(key)):
            return 0.0
        return (1 - QUERY_SHARE) * overall + QUERY_SHARE * self._find(slots_of(query, key)[1])

    def _find(self, slot: int) -> float:
        at = bisect_left(self._slots, slot)
        return self._scores[at] if at < len(self._slots) and self._slots[at] == slot else 0.0
