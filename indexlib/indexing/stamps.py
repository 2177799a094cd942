"""A document's stamp is its key, with the low half mixed with its record's revision.

Builds compare stamps to find what changed, and searches break ties by them. The high half is the
same in every revision of a page, so a page keeps its place among ties, and its clicks.
"""

import numpy as np

from indexlib.chunk.file import ChunkFile
from indexlib.files import Store
from indexlib.indexing.arrays import NONE, Keys, Mask, Numbers, look_up
from indexlib.versions.manifest import ChunkEntry

_HALF = np.uint64(32)


def stamps_of(keys: Keys, revisions: Keys) -> Keys:
    return keys ^ revisions.astype(np.uint32)


def read_stamps(store: Store, chunk: ChunkEntry) -> Keys:
    return np.frombuffer(ChunkFile(store.local_path(chunk.data)).read("stamps"), "<u8")


class StampTable:
    """Finds pages by their stamps, which are given in the order of the keys."""

    def __init__(self, stamps: Keys) -> None:
        self._pages = np.argsort(stamps, kind="stable").astype(np.int32)  # quick, as nearly sorted
        self._stamps = stamps[self._pages]
        self._high_halves = self._stamps >> _HALF

    def find(self, stamps: Keys) -> tuple[Numbers, Mask]:
        """Each one's page, and whether it is unchanged. For one that isn't, the page is a guess."""
        pages = look_up(self._stamps, self._pages, stamps)
        differs = pages == NONE
        pages[differs] = look_up(self._high_halves, self._pages, stamps[differs] >> _HALF)
        return pages, ~differs
