"""Writing one chunk's files: its data if it is new, and what other pages say about it."""

import numpy as np
import pyarrow as pa

from indexlib.chunk.writer import (
    COLUMNS,
    encode_anchors,
    encode_chunk,
    encode_signals,
    live_lengths,
)
from indexlib.files import FileReference, Store, checksum
from indexlib.indexing.anchors import AnchorTable
from indexlib.indexing.arrays import NONE, Numbers, Scores
from indexlib.indexing.catalogue import Catalogue
from indexlib.indexing.plan import PlannedChunk
from indexlib.indexing.side_files import encode_arrays, write_file
from indexlib.versions.manifest import ChunkEntry

# Of a link, the encoder needs only the target.
_READ = ["links.list.element.target" if name == "links" else name for name in COLUMNS]


def write_chunk(
    store: Store, catalogue: Catalogue, scores: Scores, table: AnchorTable, chunk: PlannedChunk
) -> ChunkEntry:
    kept, shard, pages = chunk
    data, revisions = (kept.data, kept.revisions) if kept else _invert(store, catalogue, pages)
    live = pages != NONE
    languages = catalogue.languages.take(pa.array(pages, mask=~live))

    texts = table.of(pages)
    source = _anchors_checksum(texts)
    if kept and kept.anchors_source == source:
        anchors = kept.anchors
    else:
        anchors = write_file(store, "anchors", encode_anchors(texts, languages.cast(pa.string())))

    ranks = np.where(live, scores[pages], 0.0)
    signals = write_file(store, "signals", encode_signals(live, ranks), [kept and kept.signals])
    if kept and (kept.anchors, kept.signals) == (anchors, signals):
        lengths = kept.lengths
    else:
        lengths = tuple(live_lengths(store.local_path(data), store.local_path(anchors), live))
    return ChunkEntry(
        data=data,
        anchors=anchors,
        signals=signals,
        revisions=revisions,
        documents=len(pages),
        live=int(live.sum()),
        lengths=lengths,
        languages=tuple(sorted(filter(None, languages.unique().to_pylist()))),
        shard=shard,
        quality=float(ranks.sum()),
        anchors_source=source,
    )


def _invert(
    store: Store, catalogue: Catalogue, pages: Numbers
) -> tuple[FileReference, FileReference]:
    data = write_file(store, "chunk", encode_chunk(catalogue.read(store, pages, _READ)))
    revisions = encode_arrays({"revisions": catalogue.revisions[pages]}, compress=False)
    return data, write_file(store, "revisions", revisions)


def _anchors_checksum(texts: pa.Array) -> str:
    _, offsets, characters = texts.buffers()
    ends = np.frombuffer(offsets, np.int32, len(texts) + 1)
    return checksum([ends, memoryview(characters or b"")[: ends[-1]]])
