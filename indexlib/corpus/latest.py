"""Which record counts: of a page's records, the one with the highest sequence number."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np
import numpy.typing as npt

from indexlib.corpus.chunks import read_chunks
from indexlib.corpus.folders import DamagedChunkError
from indexlib.storage.store import Store

OnDamage = Callable[[DamagedChunkError], None]


def latest_records(
    keys: npt.NDArray[np.uint64], sequences: npt.NDArray[np.int64]
) -> npt.NDArray[np.intp]:
    """Return the position of each page's latest record, ordered by key. The later position wins a
    tie.
    """
    # Sorting numbers is far quicker than argsort, so positions replace the keys' low bits.
    low = np.uint64((1 << len(keys).bit_length()) - 1)
    packed = keys & ~low
    packed |= np.arange(len(keys), dtype=np.uint64)
    packed.sort()
    order = (packed & low).view(np.int64)
    is_like_next = (packed[1:] ^ packed[:-1]) <= low
    if not is_like_next.any():
        return order
    contested = np.flatnonzero(np.append(is_like_next, False) | np.append(False, is_like_next))
    rivals = order[contested]
    rivals = order[contested] = rivals[np.lexsort((rivals, sequences[rivals], keys[rivals]))]
    return np.delete(order, contested[:-1][keys[rivals[1:]] == keys[rivals[:-1]]])


class ChunkWinners(NamedTuple):
    """The records of one chunk that no other supersedes, tombstones included."""

    name: str
    total: int
    rows: npt.NDArray[np.intp]
    keys: npt.NDArray[np.uint64]
    deleted: npt.NDArray[np.bool_]
    sequences: npt.NDArray[np.int64]


def find_winners(store: Store, names: Iterable[str], on_damage: OnDamage) -> list[ChunkWinners]:
    """Find the latest record of each page in these chunks, which are given oldest first."""
    tables = dict(read_chunks(store, names, ["key", "sequence", "deleted"], on_damage))
    if not tables:
        return []
    keys: Sequence[npt.NDArray[np.uint64]] = [table["key"].to_numpy() for table in tables.values()]
    sequences = [table["sequence"].to_numpy() for table in tables.values()]
    wins = np.zeros(sum(map(len, keys)), np.bool_)
    wins[latest_records(np.concatenate(keys), np.concatenate(sequences))] = True
    winners, start = [], 0
    for (name, table), own_keys in zip(tables.items(), keys, strict=True):
        rows = np.flatnonzero(wins[start : start + len(table)])
        deleted, own = (table[column].to_numpy()[rows] for column in ("deleted", "sequence"))
        winners.append(ChunkWinners(name, len(table), rows, own_keys[rows], deleted, own))
        start += len(table)
    return winners
