"""What changed between two versions of the index."""

from typing import NamedTuple

import numpy as np

from indexlib.indexing.arrays import Keys, Numbers
from indexlib.indexing.stamps import read_revisions, read_stamps
from indexlib.segment.file import SegmentFile
from indexlib.segment.stored import StoredFields
from indexlib.storage import open_store
from indexlib.storage.store import DataFolder, Store
from indexlib.takedowns.log import Takedowns
from indexlib.versions.manifest import SegmentEntry
from indexlib.versions.opening import Version, open_version


class Differences(NamedTuple):
    """Ids, sorted. Pages that are taken down are left out."""

    added: list[str]
    changed: list[str]
    removed: list[str]


class _Live(NamedTuple):
    segment: SegmentEntry
    rows: Numbers
    hashes: Keys  # of each row's key and revision


def compare_versions(data: DataFolder | Store, first: int, second: int) -> Differences:
    """List the documents that were added, changed or removed between two versions."""
    store = open_store(data)
    takedowns = Takedowns(store)
    with open_version(store, first) as old, open_version(store, second) as new:
        by_stamps = old.manifest.is_outdated or new.manifest.is_outdated
        in_old, in_new = _live_documents(old, by_stamps), _live_documents(new, by_stamps)
        takedowns = takedowns.in_version(old.manifest.label).in_version(new.manifest.label)
        left = _ids_only_in(old, in_old, in_new, takedowns)
        came = _ids_only_in(new, in_new, in_old, takedowns)
    return Differences(sorted(came - left), sorted(came & left), sorted(left - came))


def _live_documents(version: Version, by_stamps: bool) -> list[_Live]:
    found = []
    for segment in version.manifest.segments:
        rows = np.arange(segment.documents)
        if segment.live < segment.documents:
            bits = np.frombuffer(SegmentFile(version.path(segment.signals)).read("live"), np.uint8)
            rows = np.flatnonzero(np.unpackbits(bits, count=segment.documents, bitorder="little"))
        version.path(segment.data)  # explains a missing file
        if by_stamps:
            hashes = read_stamps(version.store, segment)
        else:
            hashes = np.bitwise_xor(*read_revisions(version.store, segment))
        found.append(_Live(segment, rows, hashes[rows]))
    return found


def _ids_only_in(
    version: Version, own: list[_Live], other: list[_Live], takedowns: Takedowns
) -> set[str]:
    known = np.concatenate([np.empty(0, np.uint64), *(live.hashes for live in other)])
    ids = set()
    for segment, rows, hashes in own:
        if len(lacking := rows[~np.isin(hashes, known)]):
            stored = StoredFields(SegmentFile(version.path(segment.data)))
            for fields in map(stored.read, lacking.tolist()):
                id_, url = fields["id"].decode(), fields["url"].decode()
                if not (takedowns.hides(id_) or takedowns.hides(url)):
                    ids.add(id_)
    return ids
