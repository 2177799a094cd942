"""Dropping the corpus's superseded records, joining small chunks, trimming logs, and purging.

A chunk is deleted only once its replacement is durable, and chunks that appear meanwhile are left
alone. So a crash leaves at worst a second copy of some records, and a crawl can go on beside it.
"""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa

from indexlib.clicks.retention import drop_old_files
from indexlib.clicks.tables import CLICKS, QUERIES
from indexlib.corpus.chunks import ParquetChunk
from indexlib.corpus.erased import ErasedPage, note_erased
from indexlib.corpus.folders import (
    FETCHES_FOLDER,
    KEYS_FOLDER,
    PAGES_FOLDER,
    DamagedChunkError,
    list_chunks,
)
from indexlib.corpus.latest import ChunkWinners, find_winners
from indexlib.corpus.locator import update_locator
from indexlib.corpus.writer import CHUNK_BYTES, write_pages
from indexlib.errors import FreshdexError
from indexlib.indexing.arrays import Numbers
from indexlib.indexing.build import EmptyCorpusError, build
from indexlib.indexing.convergence import converge
from indexlib.indexing.convergence.checkpoint import read_checkpoint, write_checkpoint
from indexlib.maintenance.fetch_log import trim_fetch_log
from indexlib.sources.current import CurrentConfig
from indexlib.storage import open_store
from indexlib.storage.local import FolderStore
from indexlib.storage.store import DataFolder, Store
from indexlib.takedowns.following import prepare_for_compaction
from indexlib.takedowns.log import FOLDER as TAKEDOWNS_FOLDER
from indexlib.takedowns.log import RECORDS_FOLDER, Takedowns
from indexlib.takedowns.matching import taken_down_rows
from indexlib.versions.history import INDEX_LOCK
from indexlib.versions.manifest import FILES_FOLDER, list_manifests, read_manifest

_SMALL_BYTES = CHUNK_BYTES // 4
_ABANDONED_SECONDS = 600  # an unfinished file this old has no writer


class CompactionReport(NamedTuple):
    dropped: int  # superseded records
    purged: int  # pages erased
    chunks_before: int
    chunks_after: int
    bytes_before: int
    bytes_after: int
    warnings: list[str]
    trimmed_fetches: int = 0  # rows of the fetch log


class _Shape(NamedTuple):
    size: int  # before compression
    parts: list[str]  # the chunks that it was joined from


def compact(data: DataFolder, *, purge: bool = False) -> CompactionReport:
    """Drop superseded records from the corpus, join its small chunks, and trim the logs.

    With `purge`, also erase the pages that are taken down, or that `freshdex.toml` excludes. The
    index is then rebuilt, and its earlier versions are deleted.
    """
    store = open_store(data)
    if not any(map(store.list, (PAGES_FOLDER, FETCHES_FOLDER, FILES_FOLDER))):
        return CompactionReport(0, 0, 0, 0, 0, 0, [])
    damage: list[DamagedChunkError] = []
    with store.lock(INDEX_LOCK):
        warnings = _converge_for_purge(data, store) if purge else []
        before = list_chunks(store)
        shapes = _intact(store, PAGES_FOLDER, damage)
        winners = find_winners(store, shapes, damage.append)
        takedowns = prepare_for_compaction(store)
        kept = winners
        if purge:
            kept = _without_takedowns(store, kept, takedowns)
            kept = _without_excluded(store, kept, takedowns)
        _rewrite_pages(store, kept, shapes)
        update_locator(store)
        damaged_pages = len(damage)
        trimmed_fetches = _trim_logs(data, store, Takedowns(store), damage)
        for folder in (PAGES_FOLDER, FETCHES_FOLDER, KEYS_FOLDER, TAKEDOWNS_FOLDER, RECORDS_FOLDER):
            store.sweep(folder, _ABANDONED_SECONDS)
        after = list_chunks(store)
    if purge:
        _purge_index(data, store)
        if damaged_pages:
            raise FreshdexError(f"the purge may be incomplete, since {damage[0]}")
    pages = sum(len(chunk.rows) for chunk in winners)
    return CompactionReport(
        dropped=sum(chunk.total for chunk in winners) - pages,
        purged=pages - sum(len(chunk.rows) for chunk in kept),
        chunks_before=len(before),
        chunks_after=len(after),
        bytes_before=sum(before.values()),
        bytes_after=sum(after.values()),
        trimmed_fetches=trimmed_fetches,
        warnings=[*warnings, *map(str, damage)],
    )


def _intact(store: Store, folder: str, damage: list[DamagedChunkError]) -> dict[str, _Shape]:
    """Verify the chunks, so that a damaged record never causes a sound one to be dropped."""
    shapes = {}
    for name in list_chunks(store, folder):
        try:
            with ParquetChunk(store, name) as chunk:
                chunk.verify()
        except DamagedChunkError as error:
            damage.append(error)
            continue
        groups = map(chunk.metadata.row_group, range(chunk.metadata.num_row_groups))
        size = sum(group.total_byte_size for group in groups)
        shapes[name] = _Shape(size, [*chunk.notes.get("parts", ())])
    return shapes


def _converge_for_purge(data: DataFolder, store: Store) -> list[str]:
    """What is erased follows from the file as it is now, so one with a mistake is refused."""
    current = CurrentConfig(data)
    current.checked()
    return converge(store, current, full=True)


def _without_excluded(
    store: Store, winners: list[ChunkWinners], takedowns: Takedowns
) -> list[ChunkWinners]:
    kept, crawled = [], []
    for chunk in winners:
        with ParquetChunk(store, chunk.name) as file:
            pages = file.take(chunk.rows, ["excluded", *ErasedPage._fields])
        is_excluded = pages["excluded"].is_valid().to_numpy()
        for page in pages.filter(is_excluded).select(ErasedPage._fields).to_pylist():
            if page["depth"] is not None:
                crawled.append(ErasedPage(**page))
        kept.append(chunk._replace(rows=chunk.rows[~is_excluded]))
    if sum(len(chunk.rows) for chunk in kept) < sum(len(chunk.rows) for chunk in winners):
        note_erased(store, crawled)
        takedowns.mark_purged([])
        # After a crash, an older row of an erased page may count again, and must be checked.
        write_checkpoint(store, read_checkpoint(store)._replace(chunks=[], too_deep={}))
    return kept


def _without_takedowns(
    store: Store, winners: list[ChunkWinners], takedowns: Takedowns
) -> list[ChunkWinners]:
    kept, crawled, has_any = [], set(), False
    for chunk in winners:
        with ParquetChunk(store, chunk.name) as file:
            names = file.read(["id", "url", "has_own_id"])
        hidden = taken_down_rows(names, takedowns.hidden)
        has_any |= bool(hidden.any())
        crawled.update(names["id"].filter(hidden & ~names["has_own_id"].to_numpy()).to_pylist())
        kept.append(chunk._replace(rows=chunk.rows[~hidden[chunk.rows]]))
    if has_any:
        # Noted first, so that after a crash the next build still erases them from the index.
        takedowns.mark_purged(crawled)
    return kept


def _rewrite_pages(store: Store, winners: list[ChunkWinners], shapes: dict[str, _Shape]) -> None:
    sizes = [
        (chunk, shapes[chunk.name].size * len(chunk.rows) // max(1, chunk.total))
        for chunk in winners
        if len(chunk.rows) < chunk.total or shapes[chunk.name].size < _SMALL_BYTES
    ]
    for batch in _filling_chunks(sizes):
        if len(batch) == 1 and len(batch[0].rows) == batch[0].total:
            continue
        tables = [_read(store, chunk.name, chunk.rows) for chunk in batch if len(chunk.rows)]
        if tables:
            write_pages(store, pa.concat_tables(tables))
        for chunk in batch:
            store.delete(chunk.name)


def _trim_logs(
    data: DataFolder, store: Store, takedowns: Takedowns, damage: list[DamagedChunkError]
) -> int:
    """Apply each log's retention. Returns the number of rows dropped from the fetch log."""
    for log in (QUERIES, CLICKS):
        drop_old_files(log.folder(Path(data)))
        FolderStore(data).sweep(f"logs/{log.name}", _ABANDONED_SECONDS)
    shapes = _intact(store, FETCHES_FOLDER, damage)
    joined = {part for shape in shapes.values() for part in shape.parts}
    for name in joined & shapes.keys():  # left by a compaction that crashed
        store.delete(name)
    sizes = {name: shape.size for name, shape in shapes.items() if name not in joined}
    return trim_fetch_log(store, sizes, takedowns.purged)


def _filling_chunks(sizes: list[tuple[ChunkWinners, int]]) -> Iterator[list[ChunkWinners]]:
    batch: list[ChunkWinners] = []
    total = 0
    for item, size in sizes:
        if batch and total + size > CHUNK_BYTES:
            yield batch
            batch, total = [], 0
        batch.append(item)
        total += size
    if batch:
        yield batch


def _read(store: Store, name: str, rows: Numbers) -> pa.Table:
    with ParquetChunk(store, name) as chunk:
        return chunk.take(rows, None)


def _purge_index(data: DataFolder, store: Store) -> None:
    last_purge = Takedowns(store).last_purge
    if not last_purge or not store.list(FILES_FOLDER):
        return
    with suppress(EmptyCorpusError):
        build(data)
    if any(read_manifest(store, name).last_purge < last_purge for name in list_manifests(store)):
        raise FreshdexError(
            "the pages are erased from the corpus, but earlier index versions remain because "
            "another build is running. Run `freshdex compact --purge` again when it has ended."
        )
