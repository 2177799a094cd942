"""Parquet, be it a table of documents or a chunk of another corpus."""

import io
import shutil
import tempfile
from collections.abc import Iterator
from typing import IO

import pyarrow as pa
import pyarrow.parquet as pq

from indexlib.errors import InputError
from indexlib.interchange.entries import Entry
from indexlib.interchange.rows import REQUIRED, RowReader, are_enough

_ROWS_PER_BATCH = 256


def read(stream: io.BufferedReader, name: str, rows: RowReader) -> Iterator[Entry]:
    if isinstance(stream.raw, io.FileIO) and stream.seekable():
        yield from _read_seekable(stream, name, rows)
        return
    with tempfile.TemporaryFile() as copy:
        shutil.copyfileobj(stream, copy)
        yield from _read_seekable(copy, name, rows)


def _read_seekable(stream: IO[bytes], name: str, rows: RowReader) -> Iterator[Entry]:
    try:
        file = pq.ParquetFile(stream, buffer_size=1 << 20, coerce_int96_timestamp_unit="us")
        names = file.schema_arrow.names
        if not are_enough(names):
            raise InputError(f"{name} has the columns {', '.join(names)}, but needs {REQUIRED}.")
        batches = map(_with_microseconds, file.iter_batches(_ROWS_PER_BATCH))
        for number, row in enumerate((row for batch in batches for row in batch.to_pylist()), 1):
            yield from rows.entries(f"{name}, row {number}", row)
    except (pa.ArrowException, OSError, ValueError, OverflowError) as error:
        raise InputError(f"{name} isn't a whole Parquet file ({error}). Copy it again.") from error


def _with_microseconds(batch: pa.RecordBatch) -> pa.RecordBatch:
    """Python's datetime can't hold the nanoseconds that pandas writes."""
    fields = [
        each.with_type(pa.timestamp("us", each.type.tz))
        if pa.types.is_timestamp(each.type)
        else each
        for each in batch.schema
    ]
    return batch.cast(pa.schema(fields), safe=False)
