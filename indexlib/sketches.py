"""Fingerprints, for equal content, and sketches, for nearly equal content.

A text's features are its words, each with the first letters of the next; in scripts without
spaces, each character is a word. Changing one word changes about four features, and replacing
a short sentence fourteen or more. A sketch is 92 bytes:

    bands    4 x uint32   min-hashes, mixed with the title: likely pairs share one
    title    uint64       a hash of the title
    size     uint32       the number of features, less those of link text
    parity   512 bits     an odd sketch (Mitzenmacher, Pagh and Pham, 2014)

Two parities differ in about one bit for each feature that only one text has, however long the
texts are. That tells a changed timestamp from a changed sentence, which min-hashes can't.
"""

import struct

import numpy as np
import xxhash
from numpy.typing import NDArray

from indexlib.kernels._native import features_of

SKETCH = np.dtype([("bands", "<u4", 4), ("title", "<u8"), ("size", "<u4"), ("parity", "<u8", 8)])

Sketches = NDArray[np.void]
Rows = NDArray[np.intp]

_HEAD = struct.Struct("<4IQI")
_NEIGHBOURS = 8


def fingerprint(title: str, text: str) -> int:
    """A 64-bit hash that is equal for pages with the same title and main content."""
    return xxhash.xxh3_64_intdigest(f"{title}\0{text}".encode("utf-8", "replace"))


def sketch(title: str, text: str, link_characters: int = 0) -> bytes | None:
    """The sketch of a page, or None if it has no text.

    `link_characters` of the text are links. They may be a menu, so sharing them earns two pages
    no allowance for differing elsewhere.
    """
    if not text:
        return None
    bands, features, parity = features_of(text.encode("utf-8", "replace"))
    title_hash = fingerprint(title, "")
    size = round(features * max(0.0, 1 - link_characters / len(text)))
    return _HEAD.pack(*(band ^ title_hash >> 32 for band in bands), title_hash, size) + parity


def difference(first: Sketches, second: Sketches) -> NDArray[np.int64]:
    """For each pair of rows, about how many features only one text has, up to about 256."""
    bits: NDArray[np.int64] = np.bitwise_count(first["parity"] ^ second["parity"]).sum(
        axis=-1, dtype=np.int64
    )
    return bits


def are_near_duplicates(first: Sketches, second: Sketches) -> NDArray[np.bool_]:
    """For each pair of rows, whether the pages have the same title and nearly the same text.

    That is at most 5% of the features, and less than a sentence; in a long text, up to 1%.
    """
    size = np.minimum(first["size"], second["size"])
    allowed = np.minimum(size // 20, np.clip(size // 100, 10, 48))
    alike: NDArray[np.bool_] = (first["title"] == second["title"]) & (allowed > 0)
    alike &= difference(first, second) <= allowed
    return alike


def near_duplicate_pairs(sketches: Sketches) -> tuple[Rows, Rows]:
    """Pairs of rows that are near-duplicates: enough to connect each group, not every pair.

    Rows that share a band are sorted by content, and each is compared with the next few, so the
    work is linear and the groups don't depend on the order of the rows.
    """
    firsts, seconds = [], []
    for band in sketches["bands"].T:
        _, bucket, sizes = np.unique(band, return_inverse=True, return_counts=True)
        rows = np.flatnonzero(sizes[bucket] > 1)
        rows = rows[np.lexsort((*sketches["parity"][rows].T, band[rows]))]
        for step in range(1, _NEIGHBOURS + 1):
            shared = band[rows[:-step]] == band[rows[step:]]
            first, second = rows[:-step][shared], rows[step:][shared]
            confirmed = are_near_duplicates(sketches[first], sketches[second])
            firsts.append(first[confirmed])
            seconds.append(second[confirmed])
    return np.concatenate(firsts), np.concatenate(seconds)
