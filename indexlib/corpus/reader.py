"""Reading the corpus, also beside a crawl or a compaction. Damaged chunks are stepped over."""

import warnings
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from indexlib.corpus.folders import FETCHES_FOLDER, list_chunks
from indexlib.corpus.latest import OnDamage, find_winners
from indexlib.corpus.locator import locate
from indexlib.corpus.parquet import DamagedChunkError, ParquetChunk
from indexlib.corpus.schema import FETCHES, PAGES
from indexlib.errors import UsageError
from indexlib.files import DataFolder, Store, open_store
from indexlib.urls import document_key
from indexlib.versions.takedowns import Takedowns


def _warn(damage: DamagedChunkError) -> None:
    warnings.warn(str(damage), stacklevel=2)


def read_corpus(
    data: DataFolder | Store = "data",
    columns: Sequence[str] | None = None,
    *,
    on_damage: OnDamage = _warn,
) -> pa.Table:
    """The live documents as one Arrow table: each page's latest record, unless it is a
    tombstone or the page is taken down. Name the `columns` to leave the raw bytes on disk."""
    tables = [*scan_corpus(data, columns, on_damage=on_damage)]
    return pa.concat_tables(tables) if tables else _empty(PAGES, columns)


def scan_corpus(
    data: DataFolder | Store,
    columns: Sequence[str] | None = None,
    *,
    tombstones: bool = False,
    taken_down: bool = False,
    on_damage: OnDamage = _warn,
) -> Iterator[pa.Table]:
    """The rows of `read_corpus` a chunk at a time, optionally with those that it leaves out."""
    store = open_store(data)
    wanted = _empty(PAGES, columns).column_names
    takedowns = Takedowns(store)
    if taken_down or not takedowns:
        yield from _scan_latest(store, wanted, tombstones, on_damage)
        return
    for table in _scan_latest(store, sorted({*wanted, "id", "url"}), tombstones, on_damage):
        yield table.filter(~taken_down_rows(table, takedowns)).select(wanted)


def taken_down_rows(table: pa.Table, takedowns: Takedowns) -> Any:
    """A NumPy mask of the rows whose id or URL is taken down."""
    names = zip(table["id"].to_pylist(), table["url"].to_pylist(), strict=True)
    hidden = (takedowns.hides(id_) or (url and takedowns.hides(url)) for id_, url in names)
    return np.fromiter(map(bool, hidden), np.bool_, len(table))


def _scan_latest(
    store: Store, columns: Sequence[str], tombstones: bool, on_damage: OnDamage
) -> Iterator[pa.Table]:
    given = [np.empty(0, np.uint64)]
    while True:
        given_earlier = np.concatenate(given)
        try:
            for winners in find_winners(store, list_chunks(store), on_damage):
                chosen = (tombstones | ~winners.deleted) & ~np.isin(winners.keys, given_earlier)
                if not chosen.any():
                    continue
                try:
                    with ParquetChunk(store, winners.name) as chunk:
                        table = chunk.take(winners.rows[chosen], columns)
                except DamagedChunkError as damage:
                    on_damage(damage)
                    continue
                given.append(winners.keys[chosen])
                yield table
        except FileNotFoundError:
            continue  # a compaction moved the records; go on from where they are now
        return


def latest_record(
    data: DataFolder | Store, id_: str, columns: Sequence[str] | None = None
) -> dict[str, Any] | None:
    """The latest record with exactly this id, be it a tombstone or taken down."""
    store = open_store(data)
    while True:
        try:
            places = locate(store, document_key(id_))
            if not places:
                return None
            with ParquetChunk(store, places[0].chunk) as chunk:
                record: dict[str, Any] = chunk.take(np.array([places[0].row]), columns).to_pylist()[
                    0
                ]
        except FileNotFoundError:
            continue  # a compaction moved the record
        return record


def scan_fetches(
    data: DataFolder | Store, columns: Sequence[str] | None = None, *, on_damage: OnDamage = _warn
) -> Iterator[pa.Table]:
    """The log of fetches, a chunk at a time, oldest first."""
    store = open_store(data)
    wanted = _empty(FETCHES, columns).column_names
    for name in list_chunks(store, FETCHES_FOLDER):
        try:
            with ParquetChunk(store, name) as chunk:
                table = chunk.read(wanted)
        except DamagedChunkError as damage:
            on_damage(damage)
        else:
            yield table


def read_fetches(
    data: DataFolder | Store = "data",
    columns: Sequence[str] | None = None,
    *,
    on_damage: OnDamage = _warn,
) -> pa.Table:
    """The whole log of fetches as one Arrow table."""
    tables = [*scan_fetches(data, columns, on_damage=on_damage)]
    return pa.concat_tables(tables) if tables else _empty(FETCHES, columns)


def _empty(schema: pa.Schema, columns: Sequence[str] | None) -> pa.Table:
    if unknown := [name for name in columns or () if name not in schema.names]:
        raise UsageError(f"no column {unknown[0]!r}; choose from {', '.join(schema.names)}")
    return schema.empty_table().select(columns or schema.names)
