"""Applies an access mask to a shard's segments.

A masked segment gets signals of its own, in which the hidden documents are not live. All that is
counted over live documents then leaves them out, document frequencies included.
"""

from collections.abc import Sequence
from itertools import groupby

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from indexlib import segment as layout
from indexlib.kernels._native import Shard
from indexlib.search.shard.segments import OpenSegment
from indexlib.search.shard_interface import Survey
from indexlib.segment.file import SegmentFile, encode_file
from indexlib.segment.inverting import decode_column
from indexlib.segment.writer import encode_anchors
from indexlib.sources.mask import LOCAL_FILES, AccessMask
from indexlib.versions.manifest import SegmentEntry

Flags = NDArray[np.bool_]

_OUTSIDE, _SHOWN, _HIDDEN, _LOCAL = range(4)  # where a document's URL lies


def survey(shard: Shard, segments: Sequence[OpenSegment], mask: AccessMask) -> Survey:
    entries, pagerank, hides_sourceless = {}, 0.0, False
    for segment, hidden in zip(segments, _hidden(shard, segments, mask), strict=True):
        if hidden.any():
            live = _live(segment)
            entries[segment.first_number] = _entry(segment, live & ~hidden)
            sourceless = [not profile["source"] for profile in segment.profiles]
            hides_sourceless |= bool((_by_profile(segment, sourceless) & hidden).any())
            is_counted = live & hidden & (_column(segment, "places") == 0)
            pagerank += float(_pageranks(segment)[is_counted].sum(dtype=np.float64))
    return Survey(entries, pagerank, hides_sourceless)


def masked_segments(
    shard: Shard, segments: Sequence[OpenSegment], mask: AccessMask
) -> list[OpenSegment]:
    """The segments as the reader sees them, less those that have nothing to show."""
    return [
        _masked(segment, visible, mask)
        for segment, hidden in zip(segments, _hidden(shard, segments, mask), strict=True)
        if (visible := _live(segment) & ~hidden).any()
    ]


def _masked(segment: OpenSegment, visible: Flags, mask: AccessMask) -> OpenSegment:
    data, anchors, signals = segment.files
    sections = {name: bytes(signals.read(name)) for name in signals.sections}
    ranks = np.frombuffer(sections["pageranks"], "<f4")
    sections["pageranks"] = (ranks * np.float64(mask.pagerank_scale)).astype("<f4").tobytes()
    if not visible.all():
        sections["live"] = np.packbits(visible, bitorder="little").tobytes()
        sections["masked"] = b"\1"
    if not mask.has_anchors:
        blank = pa.repeat("", len(visible))
        anchors = SegmentFile(b"".join(encode_anchors(blank, blank)))
    signals = SegmentFile(b"".join(encode_file(sections)))
    return segment.with_files(_entry(segment, visible), [data, anchors, signals])


def _hidden(shard: Shard, segments: Sequence[OpenSegment], mask: AccessMask) -> list[Flags]:
    """For each segment, which documents are hidden, by the rules of `AccessMask.page_test`."""
    found, places = [], None
    for segment in segments:
        profiles = segment.profiles
        hidden = _by_profile(
            segment, [mask.hides_source(p["source"], bool(p["is_private"])) for p in profiles]
        )
        sourceless = _by_profile(segment, [not profile["source"] for profile in profiles])
        if mask.is_stale or sourceless.any():
            places = _places(shard, segments, mask) if places is None else places
            own = places[segment.first_number : segment.first_number + len(hidden)]
            hidden |= (own == _HIDDEN) & (sourceless | mask.is_stale)
            hidden |= sourceless & (own != _SHOWN if mask.hides_outside_folders else own == _LOCAL)
        found.append(hidden)
    return found


def _places(shard: Shard, segments: Sequence[OpenSegment], mask: AccessMask) -> NDArray[np.int8]:
    """By document number, where its URL lies among the mask's folders."""
    end = max(segment.first_number + segment.entry.documents for segment in segments)
    places = np.full(end, _OUTSIDE, np.int8)

    def mark(prefixes: list[str], place: int) -> None:
        starts = [layout.NAME_MARK + prefix for prefix in prefixes]
        documents = shard.with_property([start.removesuffix("/") for start in starts], starts)
        places[shard.numbers(documents, None)] = place

    mark([LOCAL_FILES], _LOCAL)
    for is_hidden, folders in groupby(mask.folders, key=lambda folder: folder[1]):
        mark([prefix for prefix, _ in folders], _HIDDEN if is_hidden else _SHOWN)
    return places


def _entry(segment: OpenSegment, visible: Flags) -> SegmentEntry:
    """The segment's statistics over its visible documents."""
    if visible.sum() == segment.entry.live:
        return segment.entry
    fields = range(len(layout.FIELDS))
    lengths = [_column(segment, f"lengths.{field}")[visible] for field in fields]
    profiles = np.unique(_column(segment, "profiles")[visible]).tolist()
    return segment.entry._replace(
        live=int(visible.sum()),
        lengths=(
            *(int(each.sum()) for each in lengths),
            *(int(np.count_nonzero(each)) for each in lengths),
        ),
        languages=tuple(sorted({segment.profiles[each]["lang"] for each in profiles} - {""})),
        quality=float(_pageranks(segment)[visible].sum(dtype=np.float64)),
        copies=int(np.count_nonzero(_column(segment, "places")[visible])),
    )


def _by_profile(segment: OpenSegment, flags: list[bool]) -> Flags:
    if len(set(flags)) == 1:
        return np.full(segment.entry.documents, flags[0])
    return np.array(flags, np.bool_)[_column(segment, "profiles")]


def _column(segment: OpenSegment, name: str) -> NDArray[np.uint32]:
    for file in segment.files:
        if name in file.sections and (content := file.read(name)) and content[0]:
            return decode_column(content, segment.entry.documents).ravel()
    return np.zeros(segment.entry.documents, np.uint32)


def _live(segment: OpenSegment) -> Flags:
    signals, documents = segment.files[-1], segment.entry.documents
    if "live" not in signals.sections:
        return np.ones(documents, np.bool_)
    bits = np.frombuffer(signals.read("live"), np.uint8)
    return np.unpackbits(bits, count=documents, bitorder="little").astype(np.bool_)


def _pageranks(segment: OpenSegment) -> NDArray[np.float32]:
    ranks = np.frombuffer(segment.files[-1].read("pageranks"), "<f4")
    return np.broadcast_to(ranks, segment.entry.documents)
