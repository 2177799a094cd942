"""Writing the corpus's live documents in another format."""

import sys
import time
import zlib
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

from indexlib.corpus.folders import list_chunks
from indexlib.corpus.latest import OnDamage
from indexlib.errors import FreshdexError, UsageError
from indexlib.interchange import jsonl, trec, warc
from indexlib.storage import open_store
from indexlib.storage.local import write_atomically
from indexlib.storage.store import DataFolder
from indexlib.takedowns.visible import scan_corpus
from indexlib.text.restrictions import Restrictions

FORMATS = ("jsonl", "warc", "trec", "whoosh")
STANDARD_OUTPUT = "-"

_ROWS_PER_BATCH = 256
_GZIP_WINDOW = 31


def export(data: DataFolder, file_format: str, out: str, on_damage: OnDamage) -> int:
    """Write to a path that appears only once it is whole. Gives the number of documents."""
    documents = _Documents(data, on_damage)
    if file_format == "whoosh":
        from indexlib.interchange import whoosh_index

        if out == STANDARD_OUTPUT:
            raise UsageError("A Whoosh index is a folder, and can't go to standard output.")
        whoosh_index.write(documents.read(whoosh_index.COLUMNS, searchable=True), Path(out))
        return documents.count
    is_zipped = out.lower().endswith(".gz")
    if file_format == "warc":
        parts = warc.write(documents.read(warc.COLUMNS), gzip=is_zipped)
    elif file_format == "trec":
        parts = trec.write(documents.read(trec.COLUMNS, searchable=True))
    else:
        parts = jsonl.write(documents.read(jsonl.COLUMNS))
    _write(out, _zipped(parts) if is_zipped and file_format != "warc" else parts)
    return documents.count


class _Documents:
    def __init__(self, data: DataFolder, on_damage: OnDamage) -> None:
        self._store = open_store(data)
        self._on_damage = on_damage
        self.count = 0
        if not list_chunks(self._store):
            raise FreshdexError(
                f"There is no corpus in {data}. Crawl or import first, or give --data."
            )

    def read(self, columns: Sequence[str], *, searchable: bool = False) -> Iterator[dict[str, Any]]:
        """With `searchable`, pages that asked not to be indexed, or have expired, are left out."""
        for table in scan_corpus(self._store, columns, on_damage=self._on_damage):
            batches = table.to_batches(_ROWS_PER_BATCH)
            for document in chain.from_iterable(batch.to_pylist() for batch in batches):
                if not (searchable and _is_no_result(document)):
                    self.count += 1
                    yield document


def _is_no_result(document: dict[str, Any]) -> bool:
    return document["noindex"] or Restrictions.of(document).has_expired(time.time())


def _write(out: str, parts: Iterable[bytes]) -> None:
    path = Path(out)
    if out == STANDARD_OUTPUT:
        sys.stdout.buffer.writelines(parts)
    elif path.is_dir():
        raise UsageError(f"{out} is a folder. Name the file to write.")
    elif path.is_symlink() or (path.exists() and not path.is_file()):
        # A pipe, a device or a link must be written through, not replaced.
        with path.open("wb") as stream:
            stream.writelines(parts)
    else:
        write_atomically(path, parts)


def _zipped(parts: Iterable[bytes]) -> Iterator[bytes]:
    compressor = zlib.compressobj(wbits=_GZIP_WINDOW)
    yield from map(compressor.compress, parts)
    yield compressor.flush()
