"""Where an imported record goes among the stored records of its page."""

import time
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from indexlib.corpus.folders import DamagedChunkError, list_chunks
from indexlib.corpus.parquet import ParquetChunk
from indexlib.corpus.schema import PAGES
from indexlib.files import Store

_EPOCH = datetime.fromtimestamp(0, UTC)
_COLUMNS = ["key", "sequence", "fetched_at"]
_CLOCK_SKEW = 300 * 10**6  # a stored time further ahead than this came from a wrong clock


class _Newest(NamedTuple):
    """The highest sequence and the latest believable time of a page's records, in microseconds."""

    sequence: int
    time: int


class ImportOrder:
    """Numbers the records of one import.

    A record that states when it was fetched replaces the page's stored record unless the page is
    known from a later time. Times in the future prove nothing. A record with no time is new.
    """

    def __init__(self, store: Store) -> None:
        self._store = store
        self._moved_up: dict[int, _Newest] = {}

    def sequence_for(self, key: int, fetched_at: datetime | None) -> int | None:
        """The sequence number of a page's next record. None leaves it to the writer."""
        if fetched_at is None or fetched_at >= datetime.now(UTC):
            return None
        stated = (fetched_at - _EPOCH) // timedelta(microseconds=1)
        newest = self._moved_up.get(key) or self._stored(key)
        if newest and stated < newest.time:
            return min(stated, newest.sequence - 1)
        if newest is None or stated > newest.sequence:
            return stated
        # No higher than it must be, so that a fetch which we haven't seen yet still wins.
        self._moved_up[key] = _Newest(newest.sequence + 1, stated)
        return newest.sequence + 1

    def _stored(self, key: int) -> _Newest | None:
        keys, sequences, times = self._stored_pages
        at = keys.searchsorted(np.uint64(key))
        if at == len(keys) or keys[at] != key:
            return None
        return _Newest(int(sequences[at]), int(times[at]))

    @cached_property
    def _stored_pages(self) -> list[np.ndarray]:
        """The keys in order, and the two fields of _Newest for each."""
        records = self._stored_records()
        times = records["fetched_at"].cast(pa.int64())
        is_believable = pc.less_equal(times, time.time_ns() // 1000 + _CLOCK_SKEW)
        records = records.append_column("time", pc.if_else(is_believable, times, -(2**62)))
        pages = records.group_by("key").aggregate([("sequence", "max"), ("time", "max")])
        pages = pages.sort_by("key")
        return [pages[name].to_numpy() for name in ("key", "sequence_max", "time_max")]

    def _stored_records(self) -> pa.Table:
        while True:
            tables = [PAGES.empty_table().select(_COLUMNS)]
            try:
                for name in list_chunks(self._store):
                    with suppress(DamagedChunkError), ParquetChunk(self._store, name) as chunk:
                        tables.append(chunk.read(_COLUMNS))
            except FileNotFoundError:
                continue  # a compaction moved the records
            return pa.concat_tables(tables)
