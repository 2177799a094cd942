"""Reading the corpus, also during a crawl or a compaction. Damaged chunks are skipped.

Nothing here applies takedowns. `indexlib.takedowns.visible` has the readers that do.
"""

import warnings
from collections import deque
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from indexlib.corpus.chunks import ParquetChunk
from indexlib.corpus.folders import (
    FETCHES_FOLDER,
    DamagedChunkError,
    list_chunks,
    retry_if_compacted,
)
from indexlib.corpus.latest import OnDamage, find_winners
from indexlib.corpus.locator import Location, locate, lost_records, superseded_by
from indexlib.corpus.schema import FETCHES
from indexlib.errors import UsageError
from indexlib.storage import open_store
from indexlib.storage.store import DataFolder, Store
from indexlib.urls import document_key


def warn_of_damage(damage: DamagedChunkError) -> None:
    """The default `on_damage`, which issues a Python warning."""
    warnings.warn(str(damage), stacklevel=2)


def scan_latest(
    store: Store, columns: Sequence[str], tombstones: bool, since: int, on_damage: OnDamage
) -> Iterator[pa.Table]:
    """Yield each page's latest record, a chunk at a time, even if the page is taken down."""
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


@retry_if_compacted
def latest_record(
    data: DataFolder | Store,
    id_: str,
    columns: Sequence[str] | None = None,
    *,
    or_url: bool = False,
    on_damage: OnDamage = warn_of_damage,
) -> dict[str, Any] | None:
    """Return the latest record with this id, even if it is a tombstone or is taken down.

    With `or_url`, fall back on an imported row that has its own id and this as its URL.
    """
    store = open_store(data)
    places = locate(store, document_key(id_), on_damage)
    for place in places:
        if not place.is_by_url:
            return _record_at(store, place, columns)
    for place in places if or_url else ():
        own_id = _record_at(store, place, ["id"])["id"]
        rivals = locate(store, document_key(own_id), on_damage)
        if all(rival.is_by_url or rival[:3] <= place[:3] for rival in rivals):
            return _record_at(store, place, columns)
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
    wanted = empty_table(FETCHES, columns).column_names
    # A compaction joins chunks, and notes the parts. Each is given once, from wherever it is.
    given: set[str] = set()
    waiting = deque(list_chunks(store, FETCHES_FOLDER))
    while waiting:
        if (name := waiting.popleft()) in given:
            continue
        try:
            with ParquetChunk(store, name) as chunk:
                table = chunk.read(wanted)
        except FileNotFoundError:
            waiting = deque(list_chunks(store, FETCHES_FOLDER))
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
    return pa.concat_tables(tables) if tables else empty_table(FETCHES, columns)


def empty_table(schema: pa.Schema, columns: Sequence[str] | None) -> pa.Table:
    """An empty table with these columns, or all. Raises UsageError for an unknown one."""
    if unknown := [name for name in columns or () if name not in schema.names]:
        raise UsageError(f"no column {unknown[0]!r}; choose from {', '.join(schema.names)}")
    return schema.empty_table().select(columns or schema.names)
