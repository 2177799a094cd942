"""Writes the query or click log on a background thread.

It rewrites the newest file each second in which rows came, so readers always find whole
Parquet files and a quiet server doesn't leave thousands of tiny ones.
"""

import logging
import threading
import time
from collections import deque
from collections.abc import Callable
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from indexlib.clicks.retention import drop_old_files
from indexlib.clicks.tables import LogKind
from indexlib.storage.local import FolderStore, write_atomically
from indexlib.storage.store import unique_stem

WRITE_EVERY_SECONDS = 1.0
FILE_BYTES = 1 << 20  # before compression
FILE_SECONDS = 3600
MAX_WAITING_ROWS = 20_000

logger = logging.getLogger(__name__)


class Log:
    """Appends rows. `on_lost` gets the number dropped because the disk was full or too slow."""

    def __init__(self, data: str | Path, kind: LogKind, on_lost: Callable[[int], None]) -> None:
        self._folder = kind.folder(data)
        self._data = FolderStore(data)
        self._schema = kind.schema
        self._on_lost = on_lost
        self._waiting: deque[dict[str, object]] = deque()
        self._failing = False
        self._begin_file()
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._run, name=f"log-{kind.name}", daemon=True)
        self._thread.start()

    def add(self, **row: object) -> None:
        """Queue a row for writing. This never blocks."""
        if len(self._waiting) >= MAX_WAITING_ROWS:
            self._on_lost(1)
        else:
            self._waiting.append({"at": time.time_ns() // 1000, **row})

    def close(self) -> None:
        self._closing.set()
        self._thread.join()

    def _run(self) -> None:
        while not self._closing.wait(WRITE_EVERY_SECONDS):
            self._write_waiting()
        self._write_waiting()

    def _begin_file(self) -> None:
        self._path = self._folder / f"{unique_stem()}.parquet"
        self._begun = time.monotonic()
        self._written = self._schema.empty_table()

    def _write_waiting(self) -> None:
        rows = [self._waiting.popleft() for _ in range(len(self._waiting))]
        if not rows:
            return
        if self._written.nbytes >= FILE_BYTES or time.monotonic() - self._begun >= FILE_SECONDS:
            self._begin_file()
        table = pa.concat_tables([self._written, pa.Table.from_pylist(rows, self._schema)])
        encoded = pa.BufferOutputStream()
        pq.write_table(table, encoded, compression="zstd", write_page_checksum=True)
        try:
            if not len(self._written):
                drop_old_files(self._folder)
            self._data.make_root()
            write_atomically(self._path, [encoded.getvalue()])
        except OSError as error:
            if not self._failing:
                logger.error("Searching goes on, but its log is being lost: %s", error)
            self._failing = True
            self._on_lost(len(rows))
        else:
            self._written, self._failing = table.combine_chunks(), False
