"""The catalogue: a few numbers about each page's latest record.

A record's *position* is the number of its chunk and its row, in 64 bits. Each partition has the
pages of some consecutive chunks, in the order of their positions.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from indexlib.corpus.change_times import change_times
from indexlib.corpus.chunks import ParquetChunk
from indexlib.corpus.folders import DamagedChunkError
from indexlib.corpus.latest import latest_records
from indexlib.corpus.locator import lost_records
from indexlib.corpus.schema import PAGES
from indexlib.indexing.arrays import Keys, Mask, Numbers, run_starts
from indexlib.indexing.audiences import Audiences
from indexlib.indexing.partitions import Partitions, Parts
from indexlib.indexing.runner import BuildTask
from indexlib.indexing.tables import concatenate, select
from indexlib.sources.access import AccessRules
from indexlib.storage.store import Store
from indexlib.takedowns.matching import taken_down_rows
from indexlib.takedowns.rules import Names

NOWHERE = np.uint64(2**64 - 1)  # the position of no record

_ROW_BITS = np.uint64(32)
_COLUMNS = (
    *("key", "sequence", "revision", "text_length", "changed_at", "fetched_at"),
    *("deleted", "noindex", "has_own_id", "source", "is_private"),
)


def positions_of(chunks: Numbers | int, rows: Numbers | int) -> Keys:
    positions: Keys = np.asarray(chunks, np.uint64) << _ROW_BITS | np.asarray(rows, np.uint64)
    return positions


class Corpus(NamedTuple):
    """The chunks that one build reads."""

    store: Store
    names: tuple[str, ...]

    def read(self, positions: Keys, columns: Sequence[str]) -> pa.Table:
        """Some columns of the records at these ascending positions."""
        tables = [chunk.take(rows, columns) for chunk, rows in self._by_chunk(positions)]
        return pa.concat_tables(tables) if tables else PAGES.empty_table().select(columns)

    def scan(self, positions: Keys, columns: Sequence[str]) -> Iterator[pa.Table]:
        """Like `read`, a few megabytes at a time."""
        for chunk, rows in self._by_chunk(positions):
            yield from chunk.scan(rows, columns)

    def _by_chunk(self, positions: Keys) -> Iterator[tuple[ParquetChunk, Numbers]]:
        for own in np.split(positions, run_starts(positions >> _ROW_BITS))[1:]:
            with ParquetChunk(self.store, self.names[own[0] >> _ROW_BITS]) as chunk:
                yield chunk, own.astype(np.uint32).astype(np.intp)


class Pages(NamedTuple):
    """A table of records, by position."""

    positions: Keys
    keys: Keys
    sequences: Numbers
    revisions: Keys
    text_lengths: Numbers
    change_times: Numbers  # in microseconds since the epoch
    audiences: Numbers
    is_present: Mask  # no tombstone
    is_indexable: Mask  # no tombstone, and not marked noindex
    is_mergeable: Mask  # indexable, and with no id of its own, so it may be a duplicate
    is_taken_down: Mask


class PageReader:
    """Reads the catalogue's columns, under one build's access rules and takedowns."""

    def __init__(self, access: AccessRules, taken_down: Names) -> None:
        self.audiences = Audiences(access)
        self._taken_down = taken_down
        self.columns = [*_COLUMNS, *(("id", "url") if taken_down else ())]

    def pages(self, positions: Keys, records: pa.Table) -> Pages:
        """The entries of records that have the `columns`."""
        is_present = ~records["deleted"].to_numpy()
        is_indexable = is_present & ~records["noindex"].to_numpy()
        is_taken_down = np.zeros(len(records), np.bool_)
        if self._taken_down:
            is_taken_down = taken_down_rows(records, self._taken_down)
        return Pages(
            positions=positions,
            keys=records["key"].to_numpy(),
            sequences=records["sequence"].to_numpy(),
            revisions=records["revision"].to_numpy(),
            text_lengths=records["text_length"].to_numpy(),
            change_times=change_times(records).cast(pa.int64()).to_numpy(),
            audiences=self.audiences.of(records["source"], records["is_private"].to_numpy()),
            is_present=is_present,
            is_indexable=is_indexable,
            is_mergeable=is_indexable & ~records["has_own_id"].to_numpy(),
            is_taken_down=is_taken_down,
        )

    def at(self, corpus: Corpus, positions: Keys) -> Pages:
        return self.pages(positions, corpus.read(positions, self.columns))


class Summary(NamedTuple):
    """What the driver learns of some chunks."""

    chunks: dict[int, str]  # those that can be read, by number
    damage: list[str]
    has_links: bool
    has_mergeable: bool


class Scan(NamedTuple):
    """What was found in some chunks."""

    summary: Summary
    records: Pages
    lost: pa.Table  # what is known of the damaged chunks' records


class Catalogue(NamedTuple):
    corpus: BuildTask[Corpus]
    by_position: Keys  # the bounds of the partitions
    pages: Parts[Pages]
    summaries: list[Summary]


def scan_chunks(corpus: Corpus, reader: PageReader, is_trusted: Mapping[int, bool]) -> Scan:
    """Read the records of the chunks with these numbers. Those not trusted are verified."""
    chunks, damage, has_links = {}, {}, False
    tables = [reader.at(corpus, np.empty(0, np.uint64))]
    for number, trusted in is_trusted.items():
        name = corpus.names[number]
        try:
            with ParquetChunk(corpus.store, name) as chunk:
                if not trusted:
                    chunk.verify()
                table = chunk.read(reader.columns)
        except DamagedChunkError as error:
            damage[name] = str(error)
            continue
        chunks[number] = name
        has_links |= chunk.notes.get("links") != 0
        tables.append(reader.pages(positions_of(number, np.arange(len(table))), table))
    records = concatenate(tables)
    summary = Summary(chunks, [*damage.values()], has_links, bool(records.is_mergeable.any()))
    return Scan(summary, records, lost_records(corpus.store, damage))


def compile_catalogue(
    partitions: Partitions,
    store: Store,
    chunks: Mapping[str, int],
    trusted: Mapping[str, object],
    reader: PageReader,
) -> Catalogue:
    """Scan the chunks, which are given with their lengths, and keep each page's latest record."""
    names, lengths = (*chunks,), np.array([*chunks.values()], np.int64)
    shares = np.arange(partitions.count) * lengths.sum() / partitions.count
    firsts = np.searchsorted(lengths.cumsum() - lengths / 2, shares)
    batches = [
        {number: names[number] in trusted for number in batch.tolist()}
        for batch in np.split(np.arange(len(names)), firsts[1:])
    ]
    by_position = positions_of(firsts, 0)
    corpus = partitions.runner.submit(Corpus, store, names)
    scans = partitions.map(scan_chunks, corpus, reader, Parts(batches))
    summaries = partitions.map(_summary, scans)
    rivals = partitions.deliver(partitions.by_key, _claims, scans)
    superseded = partitions.deliver(by_position, _superseded, rivals)
    pages = partitions.map(_latest, scans, superseded)
    return Catalogue(corpus, by_position, pages, summaries.results())


class _Claims(NamedTuple):
    """Records that may be their page's latest."""

    keys: Keys
    strengths: Numbers
    positions: Keys


class Positions(NamedTuple):
    positions: Keys


def _summary(scan: Scan) -> Summary:
    return scan.summary


def _claims(scan: Scan) -> _Claims:
    """A lost record beats older ones, as it may have said that the page is gone, but no equal."""
    records, lost = scan.records, scan.lost
    sound = _Claims(records.keys, 2 * records.sequences + 1, records.positions)
    strengths = 2 * lost["sequence"].to_numpy()
    unread = _Claims(lost["key"].to_numpy(), strengths, np.full(len(lost), NOWHERE))
    return concatenate([sound, unread])


def _superseded(pieces: list[_Claims]) -> Positions:
    claims = concatenate(pieces)
    has_lost = claims.positions != NOWHERE
    has_lost[latest_records(claims.keys, claims.strengths)] = False
    return Positions(claims.positions[has_lost])


def _latest(scan: Scan, superseded: list[Positions]) -> Pages:
    positions = scan.records.positions
    is_latest = np.ones(len(positions), np.bool_)
    is_latest[np.searchsorted(positions, concatenate(superseded).positions)] = False
    return select(scan.records, is_latest)
