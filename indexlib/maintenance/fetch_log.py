"""Trims the fetch log to its retention, and joins its small chunks.

The retention counts rows and never reads the time, so a wrong clock can't erase anything. Of each
URL and kind of request, it keeps:

- the newest rows, for `why`, and the newest visits that saw the page, for estimating its changes;
- the first and the last row with each outcome and status, which date its arrival, its last change
  and its last success, and tell whether it is a broken link;
- the row with which its latest outcome began, which dates an outage;
- a row for each text that a purged page has had, by which its copies are recognised.
"""

from collections.abc import Collection, Iterator, Mapping
from typing import NamedTuple

import numpy as np
import numpy.typing as npt
import pyarrow as pa
import pyarrow.compute as pc

from indexlib.corpus.chunks import ParquetChunk, write_parquet
from indexlib.corpus.folders import FETCHES_FOLDER
from indexlib.corpus.keys import keys_of
from indexlib.corpus.writer import CHUNK_BYTES
from indexlib.storage.store import Store

KEEP_ROWS = 10
KEEP_VISITS = 30

_SAW_THE_PAGE = ["stored", "duplicate", "noindex", "unchanged"]
_COLUMNS = ["url", "kind", "outcome", "status", "fingerprint", "trimmed_visits"]
_SMALL_BYTES = CHUNK_BYTES // 4
_MIXER = np.uint64(0x9E3779B97F4A7C15)

Flags = npt.NDArray[np.bool_]
Hashes = npt.NDArray[np.uint64]
Counts = npt.NDArray[np.int32]


class _Rows(NamedTuple):
    """What the retention needs of each row."""

    subjects: Hashes  # of the URL and the kind of request
    outcomes: Hashes
    answers: Hashes  # of the outcome and the status, and of the text where that must be kept
    is_visit: Flags
    is_retry: Flags
    trimmed_visits: Counts


class _Piece(NamedTuple):
    """A chunk, and what becomes of its rows."""

    name: str
    size: int
    is_kept: Flags
    trimmed_visits: Counts
    is_changed: bool


def trim_fetch_log(store: Store, sizes: Mapping[str, int], purged: Collection[str]) -> int:
    """Rewrite these chunks, given oldest first with their sizes. Returns the rows dropped."""
    if not sizes:
        return 0
    purged_urls = pa.array(list(purged), pa.string())
    lengths, rows = _read(store, sizes, purged_urls)
    is_kept, trimmed_visits = _retention(rows)
    is_changed = ~is_kept | (trimmed_visits != rows.trimmed_visits)
    bounds = np.cumsum([0, *lengths]).tolist()
    pieces = [
        _Piece(name, size, is_kept[a:b], trimmed_visits[a:b], bool(is_changed[a:b].any()))
        for (name, size), a, b in zip(sizes.items(), bounds[:-1], bounds[1:], strict=True)
    ]
    # Newest first, so that after a crash no gap lacks its mark.
    for batch in reversed([*_neighbours(pieces)]):
        if len(batch) > 1 or batch[0].is_changed:
            _replace(store, batch)
    return int((~is_kept).sum())


def _read(store: Store, names: Collection[str], purged: pa.Array) -> tuple[list[int], _Rows]:
    parts = []
    for name in names:
        with ParquetChunk(store, name) as chunk:
            parts.append(_rows_of(chunk.read(_COLUMNS), purged))
    joined = _Rows._make(map(np.concatenate, zip(*parts, strict=True)))
    return [len(part.subjects) for part in parts], joined


def _rows_of(table: pa.Table, purged: pa.Array) -> _Rows:
    def has_outcome(*outcomes: str) -> Flags:
        return np.asarray(pc.is_in(table["outcome"], pa.array(outcomes)))

    outcomes = _hashes(table["outcome"])
    is_of_purged = has_outcome("taken down") | np.asarray(pc.is_in(table["url"], purged))
    texts = table["fingerprint"].fill_null(0).to_numpy() * is_of_purged
    statuses = table["status"].fill_null(0).to_numpy().astype(np.uint64)
    return _Rows(
        subjects=_hashes(table["url"]) * _MIXER + _hashes(table["kind"]),
        outcomes=outcomes,
        answers=(outcomes + statuses) * _MIXER + texts,
        is_visit=has_outcome(*_SAW_THE_PAGE),
        is_retry=has_outcome("retried"),
        trimmed_visits=table["trimmed_visits"].fill_null(0).to_numpy(),
    )


def _hashes(column: pa.ChunkedArray) -> Hashes:
    encoded = column.fill_null("").combine_chunks().dictionary_encode()
    return keys_of(encoded.dictionary).take(np.asarray(encoded.indices, np.intp))


def _retention(rows: _Rows) -> tuple[Flags, Counts]:
    """Which rows stay, and the `trimmed_visits` of each."""
    order = np.argsort(rows.subjects, kind="stable")
    visits, settled = order[rows.is_visit[order]], order[~rows.is_retry[order]]
    is_kept = np.zeros(len(order), np.bool_)
    is_kept[order[_is_among_last(rows.subjects[order], KEEP_ROWS)]] = True
    is_kept[visits[_is_among_last(rows.subjects[visits], KEEP_VISITS)]] = True

    answers = rows.subjects * _MIXER + rows.answers
    alike = np.argsort(answers, kind="stable")
    is_kept[alike[_is_first(answers[alike]) | _is_among_last(answers[alike], 1)]] = True

    turns = settled[_is_first(rows.subjects[settled]) | _is_first(rows.outcomes[settled])]
    is_kept[turns[_is_among_last(rows.subjects[turns], 1)]] = True

    # A URL's last visit stays, so the next visit that stays is always of the same URL.
    stays, trimmed_visits = is_kept[visits], rows.trimmed_visits.copy()
    dropped = np.cumsum((1 + trimmed_visits[visits]) * ~stays)[stays]
    trimmed_visits[visits[stays]] += np.diff(dropped, prepend=0).astype(np.int32)
    return is_kept, trimmed_visits


def _is_first(values: Hashes) -> Flags:
    """Whether each value begins a run of equal ones."""
    flags = np.ones(len(values), np.bool_)
    flags[1:] = values[1:] != values[:-1]
    return flags


def _is_among_last(values: Hashes, count: int) -> Flags:
    """Whether each of the sorted values is among the last `count` of those that equal it."""
    flags = np.ones(len(values), np.bool_)
    flags[:-count] = values[:-count] != values[count:]
    return flags


def _neighbours(pieces: list[_Piece]) -> Iterator[list[_Piece]]:
    """Runs of chunks that fit in one. Only neighbours are joined, so the rows keep their order."""
    batch: list[_Piece] = []
    total = 0
    for piece in pieces:
        size = piece.size * int(piece.is_kept.sum()) // max(1, len(piece.is_kept))
        if size >= _SMALL_BYTES and not piece.is_changed:
            size = CHUNK_BYTES
        if batch and total + size > CHUNK_BYTES:
            yield batch
            batch, total = [], 0
        batch.append(piece)
        total += size
    yield batch


def _replace(store: Store, batch: list[_Piece]) -> None:
    tables = {}
    for piece in batch:
        with ParquetChunk(store, piece.name) as chunk:
            table = chunk.read()
        marks = pa.array(piece.trimmed_visits, mask=piece.trimmed_visits == 0)
        at = table.schema.get_field_index("trimmed_visits")
        tables[piece.name] = table.set_column(at, "trimmed_visits", marks).filter(piece.is_kept)
    write_parquet(
        store,
        FETCHES_FOLDER,
        pa.concat_tables(tables.values()),
        notes={"parts": {name: len(table) for name, table in tables.items()}},
        stem=batch[0].name.rpartition("/")[2].rpartition("-")[0],  # keeps its place in time
    )
    for piece in batch:
        store.delete(piece.name)
