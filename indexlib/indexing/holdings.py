"""Which record each document of a chunk was made from: its key, and 32 bits of its revision."""

from typing import NamedTuple

import numpy as np

from indexlib.chunk.file import ChunkFile
from indexlib.files import FileReference, Store
from indexlib.indexing.arrays import Keys, Revisions
from indexlib.indexing.side_files import encode_arrays, read_arrays, write_file
from indexlib.versions.manifest import ChunkEntry


class Holdings(NamedTuple):
    keys: Keys
    revisions: Revisions


def write_revisions(store: Store, revisions: Revisions) -> FileReference:
    return write_file(store, "revisions", encode_arrays({"revisions": revisions}, compress=False))


def read_holdings(store: Store, chunk: ChunkEntry) -> Holdings:
    keys = np.frombuffer(ChunkFile(store.local_path(chunk.data)).read("keys"), "<u8")
    return Holdings(keys, read_arrays(store, chunk.revisions)["revisions"])
