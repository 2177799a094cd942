"""The last stage: each planned segment is sent its documents and their anchor text, and written."""

from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from indexlib.indexing.arrays import NONE, Keys, Mask, Numbers, Scores, pack, run_starts
from indexlib.indexing.catalogue import Corpus
from indexlib.indexing.documents import Documents, Placement
from indexlib.indexing.graph.anchor_text import Anchors
from indexlib.indexing.held import Signals, blank_texts
from indexlib.indexing.partitions import Found, Partitions, Parts
from indexlib.indexing.runner import BuildTask
from indexlib.indexing.segment_plan import Plan, PlannedSegment
from indexlib.indexing.segments import revise_segment, write_segment, write_texts
from indexlib.indexing.tables import concatenate, take
from indexlib.storage.store import FileReference, Store
from indexlib.versions.manifest import SegmentEntry


class _Assigned(NamedTuple):
    """A table of documents, by segment. Those of a new segment are in corpus order."""

    turns: Keys  # in the high half the segment's partition, and then which of its segments it is
    positions: Keys
    representatives: Keys
    rows: Numbers
    scores: Scores
    groups: Numbers
    places: Numbers
    change_times: Numbers


class Contents(NamedTuple):
    documents: _Assigned
    texts: pa.Array | None  # for a segment that is kept
    stored_texts: FileReference | None  # for a new one, which leaves their memory to the encoder


def gather_contents(
    partitions: Partitions,
    store: Store,
    documents: Parts[Documents],
    plan: Plan,
    anchors: Parts[Anchors] | None,
) -> Parts[list[Contents]]:
    """The contents of each partition's segments. The partitions take the segments in turn."""
    bounds = np.arange(partitions.count, dtype=np.uint64) << np.uint64(32)
    assigned = partitions.send(bounds, _assigned, documents, plan.placed, partitions.count)
    texts = anchors and partitions.look_up(
        partitions.by_key, anchors, partitions.map(_representatives, assigned)
    )
    are_new = np.array([segment.kept is None for segment in plan.segments], np.bool_)
    own = [are_new[number :: partitions.count] for number in range(partitions.count)]
    return partitions.map(_by_segment, store, assigned, texts, Parts(own))


def write_segments(
    partitions: Partitions,
    corpus: BuildTask[Corpus],
    segments: list[PlannedSegment],
    contents: Parts[list[Contents]],
) -> list[BuildTask[SegmentEntry]]:
    """Start a task for each segment."""
    runner, tasks = partitions.runner, []
    for number, segment in enumerate(segments):
        turn, home = divmod(number, partitions.count)
        own = runner.piece(contents.values[home], turn, home)
        tasks.append(
            runner.submit(_write, runner.release_memory, corpus, segment, own, partition=home)
        )
    return tasks


def _assigned(documents: Documents, placed: Placement, partitions: int) -> _Assigned:
    turns, homes = np.divmod(placed.segments, partitions)
    return _Assigned(
        turns=pack(homes, turns).view(np.uint64),
        positions=documents.positions,
        representatives=documents.representatives,
        rows=placed.rows,
        scores=documents.scores,
        groups=documents.groups,
        places=documents.places,
        change_times=documents.change_times,
    )


def _representatives(assigned: _Assigned) -> Keys:
    """Each copy gets the texts of its whole group, so a filter that picks it loses no word."""
    return assigned.representatives


def _by_segment(
    store: Store, assigned: _Assigned, anchors: Found[Anchors] | None, are_new: Mask
) -> list[Contents]:
    contents = []
    bounds = pairwise([*run_starts(assigned.turns).tolist(), len(assigned.turns)])
    for (start, end), is_new in zip(bounds, are_new, strict=True):
        texts = blank_texts(end - start)
        if anchors:
            texts = _texts_at(anchors.table.texts, anchors.rows[start:end])
        own = _Assigned._make(each[start:end] for each in assigned)
        stored = write_texts(store, texts) if is_new else None
        contents.append(Contents(own, None if is_new else texts, stored))
    return contents


def _texts_at(texts: pa.Array, rows: Numbers) -> pa.Array:
    return texts.take(pa.array(rows, mask=rows == NONE)).cast(pa.string()).fill_null("")


def _write(
    release_memory: Callable[[], None], corpus: Corpus, segment: PlannedSegment, contents: Contents
) -> SegmentEntry:
    release_memory()
    own, texts, stored_texts = contents
    live = np.ones(len(own.rows), np.bool_)
    signals = Signals(live, own.scores, own.groups, own.places, own.change_times)
    if not (kept := segment.kept):
        return write_segment(corpus, segment.shard, own.positions, signals, stored_texts)
    of_row = np.full(kept.documents, NONE)
    of_row[own.rows] = np.arange(len(own.rows))
    signals = take(concatenate([signals, Signals.blank(1)]), of_row)
    return revise_segment(corpus.store, kept, signals, _texts_at(texts, of_row))
