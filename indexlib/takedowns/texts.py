"""Reading the texts of the few records that a trace has to compare word by word."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping

import numpy as np
import pyarrow as pa
from cachetools import LRUCache

from indexlib.corpus.chunks import ParquetChunk
from indexlib.corpus.folders import DamagedChunkError
from indexlib.corpus.latest import OnDamage
from indexlib.storage.store import Store
from indexlib.takedowns.wording import Outline, Wording

_CACHED_TEXTS = 2048

WordingReader = Callable[[], Wording | None]


class Texts:
    """Finds a text by its fingerprint: in the corpus, in an index version, or as a saved outline.

    `chunks` has the `fingerprint` column of each chunk.
    """

    def __init__(
        self,
        store: Store,
        chunks: Mapping[str, pa.ChunkedArray],
        indexed: Mapping[int, WordingReader],
        saved: Mapping[int, Outline],
        on_damage: OnDamage,
    ) -> None:
        self._store, self._indexed, self._on_damage = store, indexed, on_damage
        self._outlines = dict(saved)
        self._names = list(chunks)
        columns = [column.fill_null(0).to_numpy() for column in chunks.values()]
        self._starts = np.cumsum([0, *map(len, columns)])
        fingerprints = np.concatenate([np.empty(0, np.uint64), *columns])
        self._fingerprints, self._rows = np.unique(fingerprints, return_index=True)
        self._cache: LRUCache[int, Wording] = LRUCache(_CACHED_TEXTS)

    def outlines(self, fingerprints: Iterable[int]) -> dict[int, Outline]:
        """Return the outline of each of these texts that is stored, or was saved."""
        wanted = set(fingerprints)
        for fingerprint, wording in self.wordings(wanted - self._outlines.keys()):
            self._outlines[fingerprint] = wording.outline
        return {each: self._outlines[each] for each in wanted if each in self._outlines}

    def wordings(self, fingerprints: Iterable[int]) -> Iterator[tuple[int, Wording]]:
        """Yield each of these texts that is still stored."""
        by_chunk: dict[int, list[int]] = defaultdict(list)
        for fingerprint in set(fingerprints):
            at = self._fingerprints.searchsorted(np.uint64(fingerprint))
            if fingerprint in self._cache:
                yield fingerprint, self._cache[fingerprint]
            elif at < len(self._fingerprints) and self._fingerprints[at] == fingerprint:
                chunk = int(self._starts.searchsorted(self._rows[at], "right")) - 1
                by_chunk[chunk].append(self._rows[at] - self._starts[chunk])
            elif fingerprint in self._indexed and (wording := self._indexed[fingerprint]()):
                self._cache[fingerprint] = wording
                yield fingerprint, wording
        for chunk, rows in by_chunk.items():
            try:
                yield from self._read(self._names[chunk], sorted(rows))
            except DamagedChunkError as damage:
                self._on_damage(damage)

    def _read(self, name: str, rows: list[int]) -> Iterator[tuple[int, Wording]]:
        with ParquetChunk(self._store, name) as chunk:
            for table in chunk.scan(np.array(rows), ["fingerprint", "title", "text", "url"]):
                for row in table.to_pylist():
                    wording = Wording(row["title"] or "", row["text"] or "", row["url"])
                    self._cache[row["fingerprint"]] = wording
                    yield row["fingerprint"], wording
