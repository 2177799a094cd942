"""Sequence numbers for imported records, which may be older than the stored ones."""

import time
from datetime import UTC, datetime, timedelta
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from indexlib.corpus.chunks import read_chunks
from indexlib.corpus.folders import list_chunks, retry_if_compacted
from indexlib.corpus.schema import PAGES
from indexlib.storage.store import Store

_EPOCH = datetime.fromtimestamp(0, UTC)
_COLUMNS = ["key", "sequence", "fetched_at", "deleted"]
_CLOCK_SKEW = 300 * 10**6  # a stored time further ahead than this came from a wrong clock
# A truncated record is numbered in seconds, not microseconds, so that every whole one beats it.
_TRUNCATED_BELOW = 10**11


class _Page(NamedTuple):
    """A summary of all the records of one page."""

    sequence: int  # the highest
    time: int  # the latest fetch time that is not in the future, in microseconds
    deleted: bool


def is_truncated(sequence: int) -> bool:
    """Whether this is the number of a record that has only the start of its page."""
    return 0 <= sequence < _TRUNCATED_BELOW


class ImportOrder:
    """Numbers the records of one import.

    A record that states when it was fetched replaces the page's stored record unless the page is
    known from a later time. Times in the future prove nothing. A record with no time is new.
    """

    def __init__(self, store: Store) -> None:
        self._store = store
        # To save memory, a page is tracked only if its stated times alone would misorder it.
        self._tracked: dict[int, _Page] = {}

    def sequence_for(
        self, key: int, fetched_at: datetime | None, *, deleted: bool, truncated: bool
    ) -> int | None:
        """The sequence number of a page's next record. None leaves it to the writer."""
        now = datetime.now(UTC)
        is_new = fetched_at is None or fetched_at >= now
        if is_new and not truncated:
            self._tracked.pop(key, None)
            return None
        stated = (min(fetched_at or now, now) - _EPOCH) // timedelta(microseconds=1)
        page = self._tracked.get(key) or self._stored(key)
        if truncated and not (page and page.deleted):
            return stated // 10**6
        if page and stated < page.time:
            return min(stated, page.sequence - 1)
        # No higher than it must be, so that a fetch which we haven't seen yet still wins.
        sequence = max(stated, page.sequence + 1) if page else stated
        if deleted or (page and (page.deleted or sequence > stated or key in self._tracked)):
            self._tracked[key] = _Page(sequence, stated, deleted)
        return sequence

    def _stored(self, key: int) -> _Page | None:
        keys, *fields = self._stored_pages
        at = keys.searchsorted(np.uint64(key))
        if at == len(keys) or keys[at] != key:
            return None
        return _Page(*(values[at].item() for values in fields))

    @cached_property
    def _stored_pages(self) -> list[np.ndarray]:
        """The keys in order, and the fields of _Page for each."""
        records = self._stored_records().sort_by("sequence")
        times = records["fetched_at"].cast(pa.int64())
        is_believable = pc.and_(
            pc.less_equal(times, time.time_ns() // 1000 + _CLOCK_SKEW),
            pc.greater_equal(records["sequence"], _TRUNCATED_BELOW),
        )
        records = records.append_column("time", pc.if_else(is_believable, times, -(2**62)))
        totals = [("sequence", "max"), ("time", "max"), ("deleted", "last")]
        pages = records.group_by("key", use_threads=False).aggregate(totals).sort_by("key")
        return [pages[name].to_numpy() for name in ("key", *map("_".join, totals))]

    @retry_if_compacted
    def _stored_records(self) -> pa.Table:
        tables = dict(read_chunks(self._store, list_chunks(self._store), _COLUMNS))
        return pa.concat_tables([PAGES.empty_table().select(_COLUMNS), *tables.values()])
