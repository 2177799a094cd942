"""Writing and reading the corpus's Parquet files, and reporting damage to them."""

import json
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, Self

import numpy as np
import numpy.typing as npt
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from indexlib.corpus.body_sketch import body_sketches, is_without_text
from indexlib.corpus.folders import FETCHES_FOLDER, KEYS_FOLDER, PAGES_FOLDER, DamagedChunkError
from indexlib.corpus.schema import DEFAULTS, FETCHES, FORMAT_VERSION, KEYS, PAGES
from indexlib.storage.store import (
    FileReference,
    StorageError,
    Store,
    checksum,
    refuse_newer,
    unique_stem,
)

_NOTES = b"freshdex"
_NOTES_CHECKSUM = b"freshdex.checksum"

_SCHEMAS = {PAGES_FOLDER: PAGES, FETCHES_FOLDER: FETCHES, KEYS_FOLDER: KEYS}

# Reading one row decompresses its whole group.
_ROW_GROUP_BYTES = 16 << 20
_BATCH_BYTES = 4 << 20
_MAX_SLICES = 256

_REPETITIVE = (
    *("content_type", "filetype", "category", "lang", "converter", "kind", "outcome", "worker"),
    *("contains.list.element", "links.list.element.target", "links.list.element.text"),
)


def write_parquet(
    store: Store,
    folder: str,
    table: pa.Table,
    *,
    rows_per_group: int | None = None,
    notes: Mapping[str, Any] | None = None,
    stem: str | None = None,
) -> FileReference:
    """Publish a table as a new file in a folder, with `notes` in its footer."""
    groups = -(-table.nbytes // _ROW_GROUP_BYTES) or 1
    # Later writers go past this reading, so their rows and their files' names both sort later.
    clock = max(_highest_sequence(table), time.time_ns() // 1000)
    stem = stem or unique_stem(not_before=clock)
    footer = json.dumps({"format": FORMAT_VERSION, "clock": clock, **(notes or {})}).encode()
    sink = pa.BufferOutputStream()
    pq.write_table(
        table.replace_schema_metadata({_NOTES: footer, _NOTES_CHECKSUM: checksum([footer])}),
        sink,
        row_group_size=rows_per_group or max(1, -(-len(table) // groups)),
        compression="zstd",
        use_dictionary=list(_REPETITIVE),
        write_statistics=["key", "fetched_at"],
        write_page_checksum=True,
    )
    return store.write_sealed(f"{folder}/{stem}", "parquet", [sink.getvalue()])


class ParquetChunk:
    """An open Parquet file. Columns that were added after it was written read as defaults.

    Raises DamagedChunkError if its bytes are corrupt.
    """

    def __init__(self, store: Store, name: str, dictionaries: Sequence[str] | None = None) -> None:
        self._store = store
        self._name = name
        self._schema = _SCHEMAS[name.rpartition("/")[0]]
        self._stream = store.open(name)
        with self._reporting_damage():
            self._file = pq.ParquetFile(
                self._stream,
                read_dictionary=dictionaries,
                page_checksum_verification=True,
                pre_buffer=not store.is_local,
            )
            self.metadata = self._file.metadata
            footer = self.metadata.metadata or {}
            if checksum([footer[_NOTES]]).encode() != footer[_NOTES_CHECKSUM]:
                raise ValueError("the footer doesn't match its checksum")
            self.notes: dict[str, Any] = json.loads(footer[_NOTES])
        refuse_newer(store.describe(name), self.notes["format"], FORMAT_VERSION)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._stream.close()

    def verify(self) -> None:
        """Check every byte. Reading checks only the data pages that it touches."""
        if not self._store.is_intact(self._name):
            raise self._damage("its checksum doesn't match")

    def clock(self) -> int:
        """A number that no row's `sequence` is above. Since format 2, the footer has one."""
        return self.notes.get("clock") or _highest_sequence(self.read(["sequence"]))

    def read(
        self, columns: Sequence[str] | None = None, groups: Sequence[int] | None = None
    ) -> pa.Table:
        """Some columns, or all, of some row groups, or all."""
        paths = self._schema.names if columns is None else list(columns)
        wanted = [path.partition(".")[0] for path in paths]  # a path may name part of a column
        with self._reporting_damage():
            chosen = range(self.metadata.num_row_groups) if groups is None else groups
            table = self._file.read_row_groups(chosen, paths, use_threads=False)
            for name in set(wanted).difference(table.column_names):
                table = table.append_column(name, self._default(name, chosen, len(table)))
            return table.select(wanted).replace_schema_metadata()

    def take(self, rows: npt.NDArray[np.integer], columns: Sequence[str] | None) -> pa.Table:
        """The rows with these ascending numbers, from the row groups that have any."""
        pieces = []
        for group, wanted in self._by_group(rows):
            pieces += _rows_of(self.read(columns, [group]), wanted)
        return pa.concat_tables(pieces) if pieces else self.read(columns, [])

    def scan(self, rows: npt.NDArray[np.integer], columns: Sequence[str]) -> Iterator[pa.Table]:
        """Like `take`, but reads and gives only a few megabytes at a time."""
        for group, wanted in self._by_group(rows):
            start = 0
            for table in self._batches(group, columns):
                first, end = np.searchsorted(wanted, [start, start + len(table)])
                if first < end:
                    yield pa.concat_tables(_rows_of(table, wanted[first:end] - start))
                if end == len(wanted):
                    break
                start += len(table)

    def _by_group(
        self, rows: npt.NDArray[np.integer]
    ) -> Iterator[tuple[int, npt.NDArray[np.integer]]]:
        """Each row group that has any of the rows, and their numbers in it."""
        with self._reporting_damage():
            count = self.metadata.num_row_groups
            sizes = np.array([self.metadata.row_group(n).num_rows for n in range(count)])
            ends = np.cumsum(sizes)
            bounds = np.searchsorted(rows, np.append(0, ends))
            if bounds[-1] != len(rows):
                raise IndexError("rows are missing")
        for group in np.flatnonzero(np.diff(bounds)).tolist():
            yield group, rows[bounds[group] : bounds[group + 1]] - (ends[group] - sizes[group])

    def _batches(self, group: int, paths: Sequence[str]) -> Iterator[pa.Table]:
        wanted = [path.partition(".")[0] for path in paths]
        with self._reporting_damage():
            about = self.metadata.row_group(group)
            size = sum(
                column.total_uncompressed_size
                for column in map(about.column, range(about.num_columns))
                if column.path_in_schema.partition(".")[0] in wanted
            )
            rows = -(-about.num_rows // (1 + size // _BATCH_BYTES))
            missing = set(wanted).difference(self._file.schema_arrow.names)
            defaults = {name: self._default(name, [group], about.num_rows) for name in missing}
            start = 0
            for batch in self._file.iter_batches(rows, [group], paths, use_threads=False):
                table = pa.Table.from_batches([batch])
                for name, values in defaults.items():
                    table = table.append_column(name, values.slice(start, len(table)))
                start += len(table)
                yield table.select(wanted).replace_schema_metadata()
            if start != about.num_rows:
                raise IndexError("rows are missing")

    def _default(self, column: str, groups: Sequence[int], rows: int) -> pa.Array | pa.ChunkedArray:
        """The values of a column that was added after this file was written."""
        if not {*self._file.schema_arrow.names} <= {*self._schema.names, "fetched_at"}:
            raise KeyError("a column has an unknown name")
        kind = self._schema.field(column).type
        if column == "sequence":  # format 1 ordered records by the wall clock
            times = self._file.read_row_groups(groups, ["fetched_at"], use_threads=False)
            return times["fetched_at"].cast(kind)
        if column == "body_sketch":
            pieces = [self._body_sketches(group) for group in groups]
            return pa.chunked_array(pieces, kind)
        return pa.repeat(pa.scalar(DEFAULTS.get(column), kind), rows)

    def _body_sketches(self, group: int) -> pa.Array:
        wanted = is_without_text(self.read(["text_length", "deleted"], [group]))
        if not wanted.any():
            return pa.nulls(len(wanted), pa.binary())
        return body_sketches(wanted, self.read(["filetype", "body"], [group]).filter(wanted))

    @contextmanager
    def _reporting_damage(self) -> Iterator[None]:
        try:
            yield
        except (pa.ArrowException, OSError, ValueError, LookupError) as error:
            # A failing disk or network must not pass for damage, which readers step over.
            if self._store.is_intact(self._name):
                raise StorageError(
                    f"can't read {self._store.describe(self._name)}: {error}. "
                    "The file is intact, so run the command again."
                ) from error
            raise self._damage("it isn't the Parquet file that was written") from error

    def _damage(self, cause: str) -> DamagedChunkError:
        where = self._store.describe(self._name)
        return DamagedChunkError(
            f"{where} is damaged: {cause}. Run `freshdex check` for the remedy.", self._name
        )


def read_chunks(
    store: Store,
    names: Iterable[str],
    columns: Sequence[str],
    on_damage: Callable[[DamagedChunkError], None] = lambda _: None,
) -> Iterator[tuple[str, pa.Table]]:
    """Yield the name and some columns of each chunk. Damaged chunks are reported and skipped."""
    for name in names:
        try:
            with ParquetChunk(store, name) as chunk:
                table = chunk.read(columns)
        except DamagedChunkError as damage:
            on_damage(damage)
        else:
            yield name, table


def _highest_sequence(table: pa.Table) -> int:
    return pc.max(table["sequence"]).as_py() or 0


def _rows_of(table: pa.Table, rows: npt.NDArray[np.integer]) -> list[pa.Table]:
    """As slices, which copy nothing, unless the rows are few or scattered."""
    runs = np.split(rows, np.flatnonzero(np.diff(rows) != 1)[:_MAX_SLICES] + 1)
    if len(runs) > _MAX_SLICES or 2 * len(rows) < len(table):
        return [table.take(rows)]
    return [table.slice(int(run[0]), len(run)) for run in runs]
