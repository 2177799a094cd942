"""Reading the corpus, also beside a crawl or a compaction. Damaged chunks are stepped over."""

import warnings
from collections import deque
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from indexlib.corpus.folders import FETCHES_FOLDER, DamagedChunkError, list_chunks
from indexlib.corpus.latest import OnDamage, find_winners
from indexlib.corpus.locator import Location, locate, lost_records, superseded_by
from indexlib.corpus.parquet import ParquetChunk
from indexlib.corpus.schema import FETCHES, PAGES
from indexlib.errors import UsageError
from indexlib.storage.store import DataFolder, Store, open_store
from indexlib.takedowns.following import current_takedowns
from indexlib.takedowns.log import Takedowns
from indexlib.takedowns.rules import Names
from indexlib.urls import document_key


def warn_of_damage(damage: DamagedChunkError) -> None:
    warnings.warn(str(damage), stacklevel=2)


def read_corpus(
    data: DataFolder | Store = "data",
    columns: Sequence[str] | None = None,
    *,
    on_damage: OnDamage = warn_of_damage,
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
    since: int = 0,
    on_damage: OnDamage = warn_of_damage,
) -> Iterator[pa.Table]:
    """The rows of `read_corpus` a chunk at a time, optionally with those that it leaves out.

    `since` leaves out the rows with a lower sequence.
    """
    store = open_store(data)
    wanted = _empty(PAGES, columns).column_names
    if taken_down or not Takedowns(store):
        yield from _scan_latest(store, wanted, tombstones, since, on_damage)
        return
    hidden = None
    for table in _scan_latest(store, sorted({*wanted, "id", "url"}), tombstones, since, on_damage):
        # Only once the chunks are listed, since a crawl may be storing copies.
        hidden = hidden or current_takedowns(store).hidden
        yield table.filter(~taken_down_rows(table, hidden)).select(wanted)


def taken_down_rows(table: pa.Table, hidden: Names) -> Any:
    """A NumPy mask of the rows whose id or URL is taken down."""
    names = zip(table["id"].to_pylist(), table["url"].to_pylist(), strict=True)
    rows = (hidden.has(id_) or hidden.has(url) for id_, url in names)
    return np.fromiter(rows, np.bool_, len(table))


def _scan_latest(
    store: Store, columns: Sequence[str], tombstones: bool, since: int, on_damage: OnDamage
) -> Iterator[pa.Table]:
    given = [np.empty(0, np.uint64)]
    while True:
        given_earlier = np.concatenate(given)
        try:
            damaged: list[DamagedChunkError] = []
            chunks = find_winners(store, list_chunks(store), damaged.append)
            for error in damaged:
                on_damage(error)
            lost = lost_records(store, [error.name for error in damaged])
            for winners in chunks:
                chosen = (tombstones | ~winners.deleted) & ~np.isin(winners.keys, given_earlier)
                chosen &= winners.sequences >= since
                if len(lost):
                    chosen &= ~superseded_by(lost, winners.keys, winners.sequences)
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
    data: DataFolder | Store,
    id_: str,
    columns: Sequence[str] | None = None,
    *,
    or_url: bool = False,
    on_damage: OnDamage = warn_of_damage,
) -> dict[str, Any] | None:
    """The latest record with exactly this id, be it a tombstone or taken down.

    With `or_url`, failing that, a record that has its own id, and this as its URL.
    """
    store = open_store(data)
    while True:
        try:
            places = locate(store, document_key(id_), on_damage)
            for place in places:
                if not place.is_by_url:
                    return _record_at(store, place, columns)
            for place in places if or_url else ():
                own_id = _record_at(store, place, ["id"])["id"]
                rivals = locate(store, document_key(own_id), on_damage)
                if all(rival.is_by_url or rival[:3] <= place[:3] for rival in rivals):
                    return _record_at(store, place, columns)
        except FileNotFoundError:
            continue  # a compaction moved the record
        return None


def _record_at(store: Store, place: Location, columns: Sequence[str] | None) -> dict[str, Any]:
    with ParquetChunk(store, place.chunk) as chunk:
        record: dict[str, Any] = chunk.take(np.array([place.row]), columns).to_pylist()[0]
    return record


def scan_fetches(
    data: DataFolder | Store,
    columns: Sequence[str] | None = None,
    *,
    on_damage: OnDamage = warn_of_damage,
) -> Iterator[pa.Table]:
    """The log of fetches, a chunk at a time, oldest first."""
    store = open_store(data)
    wanted = _empty(FETCHES, columns).column_names
    # A compaction joins chunks, and notes the parts. Each is given once, from wherever it is.
    given: set[str] = set()
    waiting = deque(list_chunks(store, FETCHES_FOLDER))
    while waiting:
        try:
            with ParquetChunk(store, name := waiting.popleft()) as chunk:
                table = chunk.read(wanted)
        except FileNotFoundError:
            waiting = deque(n for n in list_chunks(store, FETCHES_FOLDER) if n not in given)
            continue
        except DamagedChunkError as damage:
            on_damage(damage)
        else:
            parts = chunk.notes.get("parts", {name: len(table)})
            is_new = np.repeat([part not in given for part in parts], [*parts.values()])
            given.update(parts)
            yield table if is_new.all() else table.filter(is_new)
        given.add(name)


def read_fetches(
    data: DataFolder | Store = "data",
    columns: Sequence[str] | None = None,
    *,
    on_damage: OnDamage = warn_of_damage,
) -> pa.Table:
    """The whole log of fetches as one Arrow table."""
    tables = [*scan_fetches(data, columns, on_damage=on_damage)]
    return pa.concat_tables(tables) if tables else _empty(FETCHES, columns)


def _empty(schema: pa.Schema, columns: Sequence[str] | None) -> pa.Table:
    if unknown := [name for name in columns or () if name not in schema.names]:
        raise UsageError(f"no column {unknown[0]!r}; choose from {', '.join(schema.names)}")
    return schema.empty_table().select(columns or schema.names)
