"""A document's stamp is its key XOR the low half of its record's revision.

An index in format 1 kept nothing more of the two, so stamps compare documents of any format.
"""

import numpy as np

from indexlib.indexing.arrays import Keys
from indexlib.segment.file import SegmentFile
from indexlib.storage.store import Store
from indexlib.versions.manifest import SegmentEntry


def stamps_of(keys: Keys, revisions: Keys) -> Keys:
    return keys ^ revisions.astype(np.uint32)


def read_revisions(store: Store, segment: SegmentEntry) -> tuple[Keys, Keys]:
    """The key and the revision of each document. Not for a segment in format 1."""
    file = SegmentFile(store.local_path(segment.data))
    return np.frombuffer(file.read("keys"), "<u8"), np.frombuffer(file.read("revisions"), "<u8")


def read_stamps(store: Store, segment: SegmentEntry) -> Keys:
    file = SegmentFile(store.local_path(segment.data))
    if "stamps" in file.sections:
        return np.frombuffer(file.read("stamps"), "<u8")
    return stamps_of(*read_revisions(store, segment))
