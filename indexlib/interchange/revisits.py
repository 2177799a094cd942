"""Resolving WARC revisit records, which refer to another record for their content.

That record may come in a later file, or have come in an earlier import. So revisits wait until all
files are stored, and then take their bytes from the corpus.
"""

import hashlib
import re
from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from indexlib.corpus.chunks import ParquetChunk, read_chunks
from indexlib.corpus.folders import list_chunks
from indexlib.corpus.import_order import is_truncated
from indexlib.interchange.entries import Entry, Record, Rejected, Remark, Revisit, Skipped
from indexlib.interchange.headers import header_mapping, headers_of_stored_body
from indexlib.storage.store import Store
from indexlib.urls import document_key

_SKIPPED = Skipped("revisit records that add nothing")
_NO_PAGE = re.compile(r"(?:image|audio|video|font)/|.*(?:script|css|font|wasm)\b", re.I)
_DIGESTS = ("md5", "sha1", "sha256", "sha512")


class _Stored(NamedTuple):
    """A record of the corpus. The latest sorts last."""

    sequence: int
    chunk: str
    row: int
    fetched_at: datetime
    deleted: bool
    status: int | None


class Revisits:
    """Keeps each page's latest revisit, unless a later record of the page replaces it."""

    def __init__(self) -> None:
        self._waiting: dict[int, Revisit] = {}
        self._skipped_names = array("Q")

    def add(self, revisit: Revisit) -> None:
        """Hold a revisit until `resolve`."""
        key = _key(revisit.record)
        if earlier := self._waiting.get(key):
            if _time(revisit.record) < _time(earlier.record):
                return
            if not _names_an_original(revisit):  # the page is still as the earlier one says
                revisit = earlier._replace(record=revisit.record)
        self._waiting[key] = revisit

    def note_stored(self, record: Record) -> None:
        """Drop the waiting revisit that this stored record supersedes, if any."""
        waiting = self._waiting.get(key := _key(record)) if self._waiting else None
        if waiting and not record.truncation and _time(waiting.record) <= _time(record):
            del self._waiting[key]

    def note_skipped(self, warc_names: Iterable[str]) -> None:
        """Remember a skipped record, so that revisits of it are skipped too."""
        self._skipped_names.extend(map(document_key, warc_names))

    def resolve(self, store: Store) -> Iterator[Entry]:
        """A record for each revisit, or the reason why there is none."""
        revisits, self._waiting = [*self._waiting.values()], {}
        if not revisits:
            return
        by_name, by_key = _find_stored(store, revisits)
        wanted = [document_key(name) for revisit in revisits for name in _names(revisit)]
        skipped = set(np.intersect1d(np.array(wanted, np.uint64), self._skipped_names).tolist())
        by_chunk: defaultdict[str, list[tuple[Revisit, _Stored, bool]]] = defaultdict(list)
        for revisit in revisits:
            time = _time(revisit.record)
            of_url = by_key[document_key(revisit.original_url or "")]
            if named := _named_original(revisit, by_name, of_url):
                by_chunk[named.chunk].append((revisit, named, True))
            elif skipped.intersection(map(document_key, _names(revisit))) or any(
                stored.fetched_at > time for stored in by_key[_key(revisit.record)]
            ):
                yield _SKIPPED
            elif earlier := [s for s in of_url if not s.deleted and s.fetched_at <= time]:
                by_chunk[max(earlier).chunk].append((revisit, max(earlier), False))
            else:
                yield _unresolved(revisit)
        for name, matches in by_chunk.items():
            rows = np.unique([stored.row for _, stored, _ in matches])
            with ParquetChunk(store, name) as chunk:
                table = chunk.take(rows, ["status", "headers", "body", "redirect_to"])
            for revisit, stored, is_named in matches:
                [original] = table.slice(int(rows.searchsorted(stored.row)), 1).to_pylist()
                has_content = stored.deleted or original["body"] is not None
                if has_content and (is_named or _fits(revisit, original["body"])):
                    yield _completed(revisit, stored, original)
                else:
                    yield _unresolved(revisit)


def _key(record: Record) -> int:
    return document_key(record.id or record.url or "")


def _time(record: Record) -> datetime:
    return record.fetched_at or datetime.max.replace(tzinfo=UTC)


def _names(revisit: Revisit) -> list[str]:
    return [name for name in (revisit.original_id, revisit.digest) if name]


def _names_an_original(revisit: Revisit) -> bool:
    return bool(_names(revisit) or revisit.original_date)


def _find_stored(
    store: Store, revisits: list[Revisit]
) -> tuple[defaultdict[str, list[_Stored]], defaultdict[int, list[_Stored]]]:
    """The records, superseded or not, that have a name or a URL which these revisits mention."""
    names = pa.array({name for revisit in revisits for name in _names(revisit)}, pa.string())
    urls = {document_key(revisit.original_url or "") for revisit in revisits}
    keys = pa.array(urls | {_key(revisit.record) for revisit in revisits}, pa.uint64())
    by_name: defaultdict[str, list[_Stored]] = defaultdict(list)
    by_key: defaultdict[int, list[_Stored]] = defaultdict(list)
    columns = ["key", "warc_names", "sequence", "fetched_at", "deleted", "status"]
    for name, table in read_chunks(store, list_chunks(store), columns):
        lists = table["warc_names"].combine_chunks()
        named = pc.list_parent_indices(lists).filter(pc.is_in(lists.flatten(), names))
        keyed = np.flatnonzero(pc.is_in(table["key"], keys).to_numpy())
        rows = np.union1d(named.to_numpy(), keyed)
        for row, fields in zip(rows.tolist(), table.take(rows).to_pylist(), strict=True):
            key, warc_names = fields.pop("key"), fields.pop("warc_names")
            by_key[key].append(stored := _Stored(chunk=name, row=row, **fields))
            for warc_name in warc_names or ():
                by_name[warc_name].append(stored)
    return by_name, by_key


def _named_original(
    revisit: Revisit, by_name: defaultdict[str, list[_Stored]], of_url: list[_Stored]
) -> _Stored | None:
    """By the record's id, else by its payload's digest, else by its URL and date."""
    dated = [stored for stored in of_url if stored.fetched_at == revisit.original_date]
    for candidates in (*(by_name[name] for name in _names(revisit)), dated):
        pages = [stored for stored in candidates if not stored.deleted]
        # A tombstone has no bytes, so it serves only a revisit that doesn't say otherwise.
        others = [stored for stored in candidates if revisit.record.status in (None, stored.status)]
        if pages or others:
            return max(pages or others)
    return None


def _fits(revisit: Revisit, body: bytes) -> bool:
    """Whether this body, the last that the URL had before the revisit, can be its original."""
    algorithm, _, value = (revisit.digest or "").partition(":")
    if algorithm in _DIGESTS:
        return hashlib.new(algorithm, body, usedforsecurity=False).hexdigest() == value
    return not _names_an_original(revisit)


def _completed(revisit: Revisit, stored: _Stored, original: dict[str, Any]) -> Record:
    headers = header_mapping(headers_of_stored_body(original["headers"]))
    truncation = Remark(revisit.place, "the record that it repeats is truncated")
    return replace(
        revisit.record,
        status=original["status"],
        headers=headers | revisit.record.headers,
        body=original["body"],
        deleted=stored.deleted,
        redirect_to=original["redirect_to"],
        truncation=truncation if is_truncated(stored.sequence) else None,
    )


def _unresolved(revisit: Revisit) -> Entry:
    if not revisit.is_required:
        return Skipped(f"answers with status {revisit.record.status}")
    if _NO_PAGE.match(revisit.record.headers.get("content-type", "")):
        return _SKIPPED
    return Rejected(
        revisit.place,
        f"it repeats a record of {revisit.original_url} that is neither in these files nor in the "
        "corpus. Import the archive that has it too",
    )
