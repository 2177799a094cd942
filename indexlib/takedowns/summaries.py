"""Summaries of the corpus's records: the columns by which a copy is recognised.

A compaction drops superseded records, and a purge drops all records of a removed page. So the
summaries of hidden pages are saved beside the takedowns first. They hold hashes, and no text.
"""

from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from indexlib.corpus.body_sketch import is_without_text
from indexlib.corpus.chunks import read_chunks
from indexlib.corpus.folders import FETCHES_FOLDER, list_chunks
from indexlib.corpus.keys import keys_of
from indexlib.corpus.latest import OnDamage
from indexlib.corpus.schema import PAGES
from indexlib.corpus.sketch_column import sketch_view, sketches_in
from indexlib.sketches import SKETCH, Rows, Sketches, difference
from indexlib.storage.sealed_json import read_json, write_json
from indexlib.storage.store import Store, unique_stem
from indexlib.takedowns.log import FORMAT_VERSION, RECORDS_FOLDER, REMEDY
from indexlib.takedowns.matching import taken_down_rows
from indexlib.takedowns.rules import Names, in_both_schemes
from indexlib.takedowns.wording import Outline
from indexlib.urls import document_key

# The crawler's outcome for an edit of a purged page, which it logs and doesn't store.
_TAKEN_DOWN = "taken down"

# Beyond this, the difference of two sketches no longer tells how far apart the texts are.
_MAX_DIFFERENCE = 180
# Comparing with every sketch finds more than the bands do. A trace compares at most so many pairs.
_MAX_SCANNED_PAIRS = 20_000_000


class RecordSummary(NamedTuple):
    """The columns of one corpus record that tracing needs."""

    id: str
    url: str | None
    sequence: int
    has_own_id: bool = False
    deleted: bool = False
    redirect_to: str | None = None
    depth: int | None = None
    text_length: int = 0
    canonical: str | None = None
    fingerprint: int | None = None
    sketch: bytes | None = None


_SCHEMA = pa.schema([*map(PAGES.field, RecordSummary._fields)])


def sketches_of(records: Iterable[RecordSummary]) -> Sketches:
    """Return the sketches as one array. Every record must have one."""
    return np.frombuffer(b"".join(record.sketch or b"" for record in records), SKETCH)


def are_similar(first: Sketches, second: Sketches) -> NDArray[np.bool_]:
    """Row by row, whether two texts share about two thirds of their words."""
    allowed = ((first["size"] + second["size"]) // 3).clip(max=_MAX_DIFFERENCE)
    similar: NDArray[np.bool_] = difference(first, second) <= allowed
    return similar


def text_bands(sketches: Sketches) -> NDArray[np.uint32]:
    """The bands as they were before the title was mixed in."""
    bands: NDArray[np.uint32] = sketches["bands"] ^ (sketches["title"] >> 32).astype("u4")[:, None]
    return bands


def as_table(records: Iterable[RecordSummary]) -> pa.Table:
    return pa.Table.from_pylist([record._asdict() for record in records], _SCHEMA)


class _Lookup:
    """Finds the rows that have a value."""

    def __init__(self, values: NDArray[np.unsignedinteger], rows: Rows) -> None:
        order = np.argsort(values)
        self._values, self._rows = (
            values[order],
            rows[order].astype(np.min_scalar_type(rows.max(initial=0))),
        )

    def __getitem__(self, value: int) -> Rows:
        wanted = self._values.dtype.type(value)
        first = self._values.searchsorted(wanted)
        return self._rows[first : self._values.searchsorted(wanted, "right")].astype(np.intp)

    def shared_between(self, keys: NDArray[np.uint64]) -> Rows:
        """The rows whose value is also that of a row with another key."""
        values, keys = self._values, keys[self._rows]
        is_shared = (values[1:] == values[:-1]) & (keys[1:] != keys[:-1])
        return self._rows[np.isin(values, values[1:][is_shared])].astype(np.intp)


class Reach(NamedTuple):
    """All that has been sought in a table."""

    keys: set[int]  # of pages, of redirects' targets, and of canonical URLs
    sketches: set[bytes]


class SummaryTable:
    """Summaries in memory, indexed by page, by content and by redirect target.

    `reach` notes every question, or is None once one has been asked that it can't describe.
    """

    def __init__(self, table: pa.Table) -> None:
        self._table = table
        self.highest_sequence: int = pc.max(table["sequence"]).as_py() or 0
        # Joining the batches would double the memory.
        self._batches = table.to_batches()
        self._starts = np.cumsum([0, *map(len, self._batches)])
        keys = (keys_of(batch["id"]) for batch in self._batches)
        self._keys = np.concatenate([np.empty(0, np.uint64), *keys])
        self._by_page = _Lookup(self._keys, np.arange(len(table)))
        redirects = np.flatnonzero(table["redirect_to"].is_valid().to_numpy())
        self._by_target = _Lookup(keys_of(table["redirect_to"].drop_null()), redirects)

        self._with_text = np.flatnonzero(table["sketch"].is_valid().to_numpy())
        self._sketches = [np.empty(0, SKETCH), *map(sketch_view, table["sketch"].chunks)]
        bands = np.concatenate([*map(text_bands, self._sketches)])
        self._by_band = [_Lookup(band, self._with_text) for band in bands.T]
        self.scans_left = _MAX_SCANNED_PAIRS // max(len(table), 1)
        is_alias = pc.not_equal(table["canonical"], table["id"]).fill_null(False)
        aliases = np.flatnonzero(is_alias.to_numpy())
        canonicals = keys_of(table["canonical"].filter(is_alias))
        self._by_canonical = _Lookup(canonicals, aliases)
        self._redirects_and_aliases, self._canonicals = np.append(redirects, aliases), canonicals
        self._pages: dict[str, list[RecordSummary]] = {}
        self.reach: Reach | None = Reach(set(), set())

    def of(self, id_: str) -> list[RecordSummary]:
        """Return the summaries of one page, oldest first."""
        if id_ not in self._pages:
            self._pages[id_] = self._at(self.rows_of(id_))
        return self._pages[id_]

    def __len__(self) -> int:
        return len(self._table)

    def rows_of(self, id_: str) -> Rows:
        return self._by_page[self._sought(id_)]

    def any_without_text(self, ids: Iterable[str]) -> bool:
        """Whether one of these pages has a record without text that is no tombstone."""
        keys = keys_of(pa.array(ids, pa.string()))
        return bool(np.isin(self._keys[is_without_text(self._table)], keys).any())

    def is_alone(self, id_: str) -> bool:
        """Whether the page has no redirect, and shares no band or canonical URL with another."""
        self.reach = None
        return document_key(id_) not in self._connected

    @cached_property
    def _connected(self) -> set[int]:
        sharing = (band.shared_between(self._keys) for band in self._by_band)
        rows = np.concatenate([self._redirects_and_aliases, *sharing])
        return {*self._keys[rows].tolist(), *self._canonicals.tolist()}

    def candidates(self, record: RecordSummary, skipped: NDArray[np.bool_]) -> list[RecordSummary]:
        """The records that may be copies of this one, less the skipped rows."""
        own = sketches_of([record])
        if self.reach:
            self.reach.sketches.add(own.tobytes())
        bands = zip(self._by_band, text_bands(own)[0], strict=True)
        found = [lookup[band] for lookup, band in bands]
        found += [self._by_canonical[self._sought(url)] for url in in_both_schemes(record.id)]
        if record.canonical:
            found += map(self.rows_of, in_both_schemes(record.canonical))
        if self.scans_left and record.text_length:
            self.scans_left -= 1
            is_similar = np.concatenate([are_similar(own, some) for some in self._sketches])
            found.append(self._with_text[is_similar])
        rows = np.concatenate(found)
        return [each for each in self._at(np.unique(rows[~skipped[rows]])) if each.sketch]

    def redirecting_to(self, url: str) -> list[RecordSummary]:
        return self._at(self._by_target[self._sought(url)])

    def named(self, names: Names) -> Iterator[tuple[str, str | None]]:
        """The id and URL of each record that has one of these names."""
        table = self._table.select(["id", "url"]).filter(taken_down_rows(self._table, names))
        return zip(table["id"].to_pylist(), table["url"].to_pylist(), strict=True)

    def _sought(self, name: str) -> int:
        key = document_key(name)
        if self.reach:
            self.reach.keys.add(key)
        return key

    def _at(self, rows: Rows) -> list[RecordSummary]:
        numbers = self._starts.searchsorted(rows, "right") - 1
        # A crash during a compaction, or a saved record, can put one record in two places.
        found = {
            RecordSummary(**row)
            for n in set(numbers.tolist())
            for row in self._batches[n].take(rows[numbers == n] - self._starts[n]).to_pylist()
        }
        return sorted(found, key=lambda record: (record.sequence, record.id))


def read_records(
    store: Store, chunks: Iterable[str], on_damage: OnDamage, *, compare_bodies: bool
) -> dict[str, pa.Table]:
    """Read the summaries of the records in each of these chunks.

    With `compare_bodies`, a page without text gets a fingerprint and a sketch of its bytes.
    """
    columns = [*_SCHEMA.names, "body_sketch"] if compare_bodies else _SCHEMA.names
    return {
        name: _use_body_sketches(table) if compare_bodies else table
        for name, table in read_chunks(store, chunks, columns, on_damage)
    }


def read_saved(store: Store) -> tuple[pa.Table, dict[int, Outline]]:
    """Read the saved summaries, and the outlines of their texts by fingerprint."""
    records = []
    outlines: dict[int, Outline] = {}
    for name in store.list(RECORDS_FOLDER):
        saved = read_json(store, name, FORMAT_VERSION, REMEDY)
        for *columns, sketch in saved["records"]:
            records.append(RecordSummary(*columns)._replace(sketch=bytes.fromhex(sketch) or None))
        outlines |= {fingerprint: Outline(*outline) for fingerprint, outline in saved["outlines"]}
    return as_table(records), outlines


def _use_body_sketches(table: pa.Table) -> pa.Table:
    """Give each page without text the sketch of its body, and a fingerprint taken from that."""
    has_one = table["body_sketch"].is_valid().to_numpy()
    hashes = np.zeros(len(table), np.uint64)
    hashes[has_one] = sketches_in(table["body_sketch"])["title"]
    columns = {name: table[name] for name in _SCHEMA.names}
    columns["fingerprint"] = pc.if_else(has_one, hashes, table["fingerprint"])
    columns["sketch"] = pc.coalesce(table["body_sketch"], table["sketch"])
    return pa.table(columns, _SCHEMA)


def save_records(
    store: Store, records: list[RecordSummary], outlines: Mapping[int, Outline]
) -> None:
    """Replace the saved summaries. The caller holds the index's lock."""
    earlier = store.list(RECORDS_FOLDER)
    if records:
        rows = [(*record[:-1], (record.sketch or b"").hex()) for record in records]
        content = {"records": rows, "outlines": sorted(outlines.items())}
        write_json(store, f"{RECORDS_FOLDER}/{unique_stem()}", FORMAT_VERSION, content)
    for name in earlier:
        store.delete(name)


def logged_edits(
    store: Store, records: pa.Table, purged: list[str], on_damage: OnDamage
) -> list[RecordSummary]:
    """Make summaries for the texts of purged pages that only the fetch log has a fingerprint of.

    Those are edits after the purge, and all texts of a page that release 0.1.0 purged. The sketch
    is taken from a stored record with the same fingerprint. Without one, no exact copy exists.
    """
    chunks = list_chunks(store, FETCHES_FOLDER)
    urls = pa.array(purged, pa.string())
    unsaved = urls.filter(pc.invert(pc.is_in(urls, records["id"])))
    is_edit = (pc.field("outcome") == _TAKEN_DOWN) | pc.field("url").isin(unsaved)
    is_edit &= pc.field("fingerprint").is_valid()
    edits = dict.fromkeys(
        (row["url"], row["fingerprint"])
        for _, table in read_chunks(store, chunks, ["url", "outcome", "fingerprint"], on_damage)
        for row in table.filter(is_edit).to_pylist()
    )
    wanted = pa.array([fingerprint for _, fingerprint in edits], pa.uint64())
    equal = [
        RecordSummary(**r) for r in records.filter(pc.field("fingerprint").isin(wanted)).to_pylist()
    ]
    known = {(record.id, record.fingerprint) for record in equal}
    samples = {record.fingerprint: record for record in equal}
    latest = (pc.max(records["sequence"]).as_py() or 0) + 1
    return [
        samples[fingerprint]._replace(
            id=url, url=url, sequence=latest, has_own_id=False, canonical=None
        )
        for url, fingerprint in edits
        if fingerprint in samples and (url, fingerprint) not in known
    ]
