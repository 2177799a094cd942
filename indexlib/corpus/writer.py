"""Appending to the corpus. Rows are buffered, then published together as one chunk."""

import math
import time
from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from indexlib.corpus.body_sketch import body_sketches, is_without_text
from indexlib.corpus.change_times import ChangeTimes
from indexlib.corpus.chunks import write_parquet
from indexlib.corpus.folders import FETCHES_FOLDER, PAGES_FOLDER
from indexlib.corpus.keys import keys_of
from indexlib.corpus.locator import update_locator
from indexlib.corpus.schema import DEFAULTS, FETCHES, PAGES, TIMESTAMP, link_tuples, section_tuples
from indexlib.corpus.sequence import RecordClock
from indexlib.schema import INDEXED_COLUMNS
from indexlib.storage import open_store
from indexlib.storage.store import DataFolder, FileReference, Store

CHUNK_BYTES = 48 << 20
CHUNK_SECONDS = 5.0

# Python objects take several times the room of Arrow's columns.
_ROWS_PER_BATCH, _BYTES_PER_BATCH = 256, 8 << 20
_CHUNKS_PER_LOCATOR_RUN = 16
# The locator also tells which pages a damaged chunk had, so no chunk waits long for its run.
_SECONDS_PER_LOCATOR_RUN = 60


class ChunkWriter:
    """Writes chunks under names of its own, so that any number of writers can share a corpus.

    A chunk is closed once it has `max_bytes` (before compression), or its first row is
    `max_seconds` old. `on_durable` is then given the receipts that came with its rows. If the
    write fails, the rows stay buffered. One thread at a time may use a writer.
    """

    folder: ClassVar[str]
    schema: ClassVar[pa.Schema]

    def __init__(
        self,
        data: DataFolder | Store,
        *,
        max_bytes: int = CHUNK_BYTES,
        max_seconds: float = CHUNK_SECONDS,
        on_durable: Callable[[list[Any]], None] | None = None,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self.store = open_store(data)
        self._max_bytes = max_bytes
        self.max_seconds = max_seconds
        self._on_durable = on_durable
        self._clock = clock
        self._rows: list[Mapping[str, Any]] = []
        self._tables: list[pa.Table] = []
        self._receipts: list[Any] = []
        self._bytes = self._unpacked_bytes = 0
        self._opened_at = 0.0
        self._sequences = RecordClock(self.store, self.folder)
        self._highest_given = 0
        self.chunks_written = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        if failure is None:
            self.close()

    @property
    def buffered(self) -> int:
        """The number of rows that aren't durable yet."""
        return len(self._rows) + sum(map(len, self._tables))

    def add(self, row: Mapping[str, Any], receipt: Any = None) -> None:
        """Buffer one row. Columns that it leaves out get their defaults.

        The default `fetched_at` is now, and the default `sequence` follows all stored rows.
        """
        self._start_chunk()
        self._rows.append(row)
        if receipt is not None:
            self._receipts.append(receipt)
        size = 64 + sum([len(value) for value in row.values() if isinstance(value, (str, bytes))])
        self._bytes += size
        self._unpacked_bytes += size
        if len(self._rows) >= _ROWS_PER_BATCH or self._unpacked_bytes >= _BYTES_PER_BATCH:
            self._pack_rows()
        self.flush_if_due()

    def add_table(self, table: pa.Table) -> None:
        """Buffer many rows, given as some of the schema's columns."""
        self._pack_rows()
        step = max(1, len(table) * (self._max_bytes // 8) // max(1, table.nbytes))
        for start in range(0, len(table), step):
            self._start_chunk()
            self._tables.append(self._complete(table.slice(start, step)))
            self._bytes += self._tables[-1].nbytes
            self.flush_if_due()

    def flush_if_due(self) -> None:
        """Close the chunk if it is large or old enough. Call this from a timer."""
        if self._bytes >= self._max_bytes or self._clock() - self._opened_at >= self.max_seconds:
            self.flush()

    def flush(self) -> None:
        """Close the chunk now."""
        self._pack_rows()
        if not self._tables:
            return
        self._write(pa.concat_tables(self._tables))
        receipts = self._receipts
        self._tables, self._receipts, self._bytes = [], [], 0
        self.chunks_written += 1
        if self._on_durable:
            self._on_durable(receipts)
        self._after_chunk()

    def close(self) -> None:
        self.flush()

    def _write(self, table: pa.Table) -> None:
        write_parquet(self.store, self.folder, table)

    def _after_chunk(self) -> None:
        """Keep up whatever is derived from the chunks."""

    def _start_chunk(self) -> None:
        if not self._rows and not self._tables:
            self._opened_at = self._clock()

    def _pack_rows(self) -> None:
        if self._rows:
            rows = list(map(_with_tuples, self._rows))
            columns = {
                name: pa.array([row.get(name) for row in rows], kind)
                for name, kind in zip(self.schema.names, self.schema.types, strict=True)
            }
            self._tables.append(self._filled(columns, len(rows)))
            self._bytes += self._tables[-1].nbytes - self._unpacked_bytes
            self._rows, self._unpacked_bytes = [], 0

    def _complete(self, table: pa.Table) -> pa.Table:
        columns = {
            field.name: _as_array(table[field.name].cast(field.type))
            if field.name in table.column_names
            else pa.nulls(len(table), field.type)
            for field in self.schema
        }
        return self._filled(columns, len(table))

    def _filled(self, columns: dict[str, pa.Array], count: int) -> pa.Table:
        self._fill(columns, count)
        return pa.table(columns, self.schema)

    def _fill(self, columns: dict[str, pa.Array], count: int) -> None:
        now = pa.scalar(time.time_ns() // 1000, TIMESTAMP)
        columns["fetched_at"] = columns["fetched_at"].fill_null(now)
        for name in DEFAULTS.keys() & columns.keys():
            columns[name] = columns[name].fill_null(DEFAULTS[name])
        given = pc.max(columns["sequence"]).as_py() or 0
        self._highest_given = max(self._highest_given, given)
        if columns["sequence"].null_count:
            if not self._tables:
                self._sequences.refresh()
            fresh = self._sequences.reserve(count, after=self._highest_given)
            numbers = pa.array(np.arange(fresh.start, fresh.stop))
            columns["sequence"] = pc.coalesce(columns["sequence"], numbers)


class FetchWriter(ChunkWriter):
    """Appends to the log of fetches."""

    folder = FETCHES_FOLDER
    schema = FETCHES

    def add(self, row: Mapping[str, Any], receipt: Any = None) -> None:
        # Numbered at once, so that the rows of several workers sort as they happened.
        super().add({"sequence": self._sequences.next(), **row}, receipt)


class PageWriter(ChunkWriter):
    """Appends documents and tombstones. A row needs an `id` or a `url`; `key` is derived.

    A row with the content of its page's record before it gets that record's change time. A caller
    that sets `changed_at` itself can turn `finds_change_times` off, and save reading the corpus.
    """

    folder = PAGES_FOLDER
    schema = PAGES
    finds_change_times = True
    _locator_due_at = math.inf

    def flush_if_due(self) -> None:
        super().flush_if_due()
        if self._clock() >= self._locator_due_at:
            self._update_locator()

    def close(self) -> None:
        super().close()
        if self.chunks_written:
            update_locator(self.store)

    def _write(self, table: pa.Table) -> None:
        if self.finds_change_times:
            table = self._change_times.carried_into(table)
        write_pages(self.store, table)

    @cached_property
    def _change_times(self) -> ChangeTimes:
        return ChangeTimes(self.store)

    def _after_chunk(self) -> None:
        self._locator_due_at = min(self._locator_due_at, self._clock() + _SECONDS_PER_LOCATOR_RUN)
        if self.chunks_written % _CHUNKS_PER_LOCATOR_RUN == 0:
            self._update_locator()

    def _update_locator(self) -> None:
        self._locator_due_at = math.inf
        update_locator(self.store)

    def _fill(self, columns: dict[str, pa.Array], count: int) -> None:
        super()._fill(columns, count)
        columns["id"] = pc.coalesce(columns["id"], columns["url"])
        if columns["id"].null_count:
            raise ValueError("a row of the corpus needs an id or a url")
        if columns["key"].null_count:
            columns["key"] = pa.array(keys_of(columns["id"]))
        columns["text_length"] = pc.binary_length(columns["text"]).fill_null(0)
        table = pa.table(columns)
        wanted = is_without_text(table)
        pages = table.select(["filetype", "body"]).filter(wanted)
        columns["body_sketch"] = body_sketches(wanted, pages)
        columns["revision"] = _revisions(columns)


def write_pages(store: Store, table: pa.Table) -> FileReference:
    """Publish complete rows as one chunk. Its footer tells a build whether it has links."""
    links = pc.sum(pc.list_value_length(table["links"])).as_py() or 0
    return write_parquet(store, PAGES_FOLDER, table, notes={"links": links})


def _as_array(column: pa.ChunkedArray) -> pa.Array:
    """Combining copies even a single chunk, which only a slice of a larger one needs."""
    is_whole = column.num_chunks == 1 and column.nbytes >= column.get_total_buffer_size() / 2
    return column.chunk(0) if is_whole else column.combine_chunks()


def _revisions(columns: Mapping[str, pa.Array]) -> pa.Array:
    fields = [_as_text(columns[name]) for name in INDEXED_COLUMNS]
    joined = pc.binary_join_element_wise(*fields, "\x1e", null_handling="replace")
    return pa.array(keys_of(joined))


def _as_text(column: pa.Array) -> pa.Array:
    if pa.types.is_list(column.type):
        items = _as_text(column.values).fill_null("")
        return pc.binary_join(pa.ListArray.from_arrays(column.offsets, items), "\x1f")
    if pa.types.is_struct(column.type):
        fields = map(_as_text, column.flatten())
        return pc.binary_join_element_wise(*fields, "\x1d", null_handling="replace")
    if pa.types.is_timestamp(column.type):
        column = column.cast(pa.int64())
    return column.cast(pa.string())


def _with_tuples(row: Mapping[str, Any]) -> Mapping[str, Any]:
    """Arrow takes no mixture of stored rows' dicts and new rows' tuples."""
    if links := row.get("links"):
        row = {**row, "links": link_tuples(links)}
    if sections := row.get("sections"):
        row = {**row, "sections": section_tuples(sections)}
    return row
