"""What changed between two versions of the index."""

from typing import NamedTuple

import numpy as np

from indexlib.indexing.arrays import Keys, Numbers
from indexlib.indexing.stamps import read_revisions, read_stamps
from indexlib.kernels._native import read_names
from indexlib.segment.file import ChunkFile
from indexlib.storage.store import DataFolder, Store, open_store
from indexlib.takedowns.log import Takedowns
from indexlib.versions.manifest import ChunkEntry
from indexlib.versions.opening import Version, open_version


class Differences(NamedTuple):
    """Ids, sorted. Pages that are taken down are left out."""

    added: list[str]
    changed: list[str]
    removed: list[str]


class _Live(NamedTuple):
    chunk: ChunkEntry
    rows: Numbers
    hashes: Keys  # of each row's key and revision


def compare_versions(data: DataFolder | Store, first: int, second: int) -> Differences:
    store = open_store(data)
    takedowns = Takedowns(store)
    with open_version(store, first) as old, open_version(store, second) as new:
        by_stamps = old.manifest.is_outdated or new.manifest.is_outdated
        in_old, in_new = _live_documents(old, by_stamps), _live_documents(new, by_stamps)
        takedowns = takedowns.in_version(old.manifest).in_version(new.manifest)
        left = _ids_only_in(old, in_old, in_new, takedowns)
        came = _ids_only_in(new, in_new, in_old, takedowns)
    return Differences(sorted(came - left), sorted(came & left), sorted(left - came))


def _live_documents(version: Version, by_stamps: bool) -> list[_Live]:
    found = []
    for chunk in version.manifest.chunks:
        rows = np.arange(chunk.documents)
        if chunk.live < chunk.documents:
            bits = np.frombuffer(ChunkFile(version.path(chunk.signals)).read("live"), np.uint8)
            rows = np.flatnonzero(np.unpackbits(bits, count=chunk.documents, bitorder="little"))
        version.path(chunk.data)  # explains a missing file
        if by_stamps:
            hashes = read_stamps(version.store, chunk)
        else:
            hashes = np.bitwise_xor(*read_revisions(version.store, chunk))
        found.append(_Live(chunk, rows, hashes[rows]))
    return found


def _ids_only_in(
    version: Version, own: list[_Live], other: list[_Live], takedowns: Takedowns
) -> set[str]:
    known = np.concatenate([np.empty(0, np.uint64), *(live.hashes for live in other)])
    ids = set()
    for chunk, rows, hashes in own:
        if len(lacking := rows[~np.isin(hashes, known)]):
            file = ChunkFile(version.path(chunk.data))
            for id_, url in read_names(file.sections, lacking.tolist()):
                if not (takedowns.hides(id_) or takedowns.hides(url)):
                    ids.add(id_)
    return ids
