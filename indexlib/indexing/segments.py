"""Writing one segment's files: its data if it is new, and what other pages say about it."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from indexlib.corpus.sketch_column import sketches_in
from indexlib.indexing.arrays import Keys, Numbers
from indexlib.indexing.catalogue import Corpus
from indexlib.indexing.held import BANDS, HeldSegment, Signals, read_texts
from indexlib.indexing.side_files import encode_arrays, write_file
from indexlib.schema import INDEXED_COLUMNS
from indexlib.segment.columns import read_column
from indexlib.segment.file import SegmentFile
from indexlib.segment.profiles import read_profiles
from indexlib.segment.writer import (
    encode_anchors,
    encode_segment,
    encode_signals,
    live_lengths,
)
from indexlib.storage.store import FileReference, Store
from indexlib.versions.manifest import SegmentEntry

# Of a link, the encoder needs only the target.
_READ = ["links.list.element.target" if name == "links" else name for name in INDEXED_COLUMNS]


def write_texts(store: Store, texts: pa.Array) -> FileReference | None:
    """The file of a segment's anchor texts, if it has any."""
    if not pc.max(pc.binary_length(texts)).as_py():
        return None
    return write_file(store, "texts", encode_arrays({"texts": texts}))


def write_segment(
    corpus: Corpus, shard: int, positions: Keys, signals: Signals, texts: FileReference | None
) -> SegmentEntry:
    """Encode the records at these ascending positions. `texts` is from `write_texts`."""
    store = corpus.store
    data, bands = _encode(corpus, positions)
    languages = _languages(store, data, len(positions))
    anchors = _write_anchors(store, read_texts(store, texts, len(positions)), languages)
    file = write_file(store, "signals", encode_signals(*signals))
    entry = SegmentEntry(data, anchors, file, len(positions), 0, (), (), shard, 0.0)
    entry = entry._replace(anchor_texts=texts, bands=bands)
    return _with_statistics(store, entry, signals, languages)


def revise_segment(
    store: Store, kept: SegmentEntry, signals: Signals, texts: pa.Array | None = None
) -> SegmentEntry:
    """The segment with these signals, and these anchor texts for its live documents, if given.

    Only files that change are written. The entry has no vectors.
    """
    file = write_file(store, "signals", encode_signals(*signals), [kept.signals])
    entry = kept._replace(signals=file, vectors=None)
    # A masked document keeps its texts, so masking alone encodes none again.
    has_other_texts = texts is not None and not texts.filter(signals.live).equals(
        HeldSegment(store, kept).anchor_texts.filter(signals.live)
    )
    if file == kept.signals and not has_other_texts:
        return entry
    languages = _languages(store, kept.data, kept.documents)
    if has_other_texts:
        anchors, anchor_texts = _write_anchors(store, texts, languages), write_texts(store, texts)
        entry = entry._replace(anchors=anchors, anchor_texts=anchor_texts)
    return _with_statistics(store, entry, signals, languages)


def _encode(corpus: Corpus, positions: Keys) -> tuple[FileReference, FileReference | None]:
    may_be_merged = []

    def tables() -> Iterator[pa.Table]:
        for table in corpus.scan(positions, [*_READ, "key", "revision", "has_own_id"]):
            # A row whose own id is its URL can be replaced by a crawled page, with no new revision.
            is_url = pc.equal(table["id"], table["url"]).fill_null(False).to_numpy()
            may_be_merged.append(is_url | ~table["has_own_id"].to_numpy())
            yield table

    data = write_file(corpus.store, "chunk", encode_segment(tables()))
    return data, _write_bands(corpus, positions, np.flatnonzero(np.concatenate(may_be_merged)))


def _write_bands(corpus: Corpus, positions: Keys, rows: Numbers) -> FileReference | None:
    """The file in which a quick update looks for a changed page's duplicates."""
    sketches = corpus.read(positions[rows], ["sketch"])["sketch"]
    if sketches.null_count == len(rows):
        return None
    bands = np.zeros((len(positions), BANDS), np.uint32)
    bands[rows[sketches.is_valid().to_numpy()]] = sketches_in(sketches)["bands"]
    return write_file(corpus.store, "bands", encode_arrays({"bands": bands.ravel()}))


def _languages(store: Store, data: FileReference, count: int) -> pa.Array:
    file = SegmentFile(store.local_path(data))
    codes = pa.array([profile["lang"] for profile in read_profiles(file)], pa.string())
    return codes.take(read_column(file, "profiles", count))


def _write_anchors(store: Store, texts: pa.Array, languages: pa.Array) -> FileReference:
    return write_file(store, "anchors", encode_anchors(texts, languages))


def _with_statistics(
    store: Store, entry: SegmentEntry, signals: Signals, languages: pa.Array
) -> SegmentEntry:
    live = signals.live
    lengths = live_lengths(store.local_path(entry.data), store.local_path(entry.anchors), live)
    return entry._replace(
        live=int(live.sum()),
        lengths=tuple(lengths),
        languages=tuple(sorted(filter(None, languages.filter(live).unique().to_pylist()))),
        quality=float(signals.ranks.astype(np.float32).sum(dtype=np.float64)),
        copies=int(np.count_nonzero(signals.places)),
    )
