"""The order of records: a hybrid logical clock, which never runs backwards as a wall clock may."""

import math
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from indexlib.corpus.chunks import ParquetChunk
from indexlib.corpus.folders import PAGES_FOLDER, DamagedChunkError, list_chunks, retry_if_compacted
from indexlib.storage.store import Store, time_in_name

_REFRESH_SECONDS = 2.0
_READER_THREADS = 8

# A record that amends another, as a reconversion does, takes that one's sequence plus one. The
# clock leaves this much room for amendments, so that they lose to any record that it numbers.
_ROOM = 1000


class RecordClock:
    """Gives sequence numbers, which are microseconds since 1970 as long as all clocks are right.

    Each is above the wall clock's reading, above those that this clock gave earlier, and above
    those in the folder, which it lists again every two seconds. Threads may share a clock.
    """

    def __init__(self, store: Store, folder: str = PAGES_FOLDER) -> None:
        self._store = store
        self._folder = folder
        self._lock = threading.RLock()
        self._last = 0
        self._seen: set[str] = set()
        self._refreshed_at = -math.inf

    def next(self, after: int = 0) -> int:
        """A new sequence number, which is also above `after`."""
        return self.reserve(1, after)[0]

    def reserve(self, count: int, after: int = 0) -> range:
        """Several new sequence numbers in a row."""
        with self._lock:
            if time.monotonic() - self._refreshed_at >= _REFRESH_SECONDS:
                self.refresh()
            first = max(time.time_ns() // 1000, self._last, after + _ROOM) + 1
            self._last = first + count - 1
            return range(first, first + count)

    def refresh(self) -> None:
        """Move past the records of the chunks that have appeared in the folder."""
        with self._lock:
            names, highest = self._read_new_chunks()
            self._last = max(self._last, highest + _ROOM)
            self._seen = names
            self._refreshed_at = time.monotonic()

    @retry_if_compacted
    def _read_new_chunks(self) -> tuple[set[str], int]:
        """Return the names of all chunks, and the highest sequence number in the new ones."""
        names = set(list_chunks(self._store, self._folder))
        with ThreadPoolExecutor(1 if self._store.is_local else _READER_THREADS) as pool:
            return names, max(pool.map(self._highest_in, names - self._seen), default=0)

    def _highest_in(self, name: str) -> int:
        with suppress(DamagedChunkError), ParquetChunk(self._store, name) as chunk:
            return chunk.clock()
        return time_in_name(name)  # it may yet be restored, and must not win then
