"""Encodes the documents' outlines.

    outline.starts      the number of each document's first stretch, and their count; 4 bytes each
    outline.stretches   the word positions at which sections start and end; see kernels/outline.hpp

A record's field `sections` holds the labels: each section's heading and then its anchor, each
followed by a byte that UTF-8 never uses. The rest of the outline is stored with the Markdown.
"""

from array import array
from itertools import accumulate

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from indexlib.kernels._native import STRETCH_SIZE, encode_stretches
from indexlib.segment.file import Sections
from indexlib.segment.markdown import NUMBERS, encode_frame, encode_frames
from indexlib.segment.stored import KINDS, LABEL_END


class OutlineEncoder:
    """Encodes the outlines and the Markdown of a segment, a batch of documents at a time."""

    def __init__(self) -> None:
        self._frames: list[bytes] = []
        self._stretches: list[bytes] = []

    def add(self, column: dict[str, pa.Array]) -> pa.Array:
        """Gives each document's labels. `column` has only what may be shown."""
        labels, frames, stretches = _encode_batch(column)
        self._frames += frames
        self._stretches += stretches
        return labels

    def finish(self) -> Sections:
        if not any(self._frames):
            return {}
        sizes = (len(each) // STRETCH_SIZE for each in self._stretches)
        return {
            "outline.starts": array("I", accumulate(sizes, initial=0)).tobytes(),
            "outline.stretches": b"".join(self._stretches),
            **encode_frames(self._frames),
        }


def _encode_batch(column: dict[str, pa.Array]) -> tuple[pa.Array, list[bytes], list[bytes]]:
    """Each document's labels, its frame and its stretches."""
    counts = pc.list_value_length(column["sections"]).fill_null(0).to_numpy()
    frames, stretches = [b""] * len(counts), [b""] * len(counts)
    if not counts.any() and column["markdown"].null_count == len(counts):
        return pa.nulls(len(counts), pa.binary()), frames, stretches
    starts = np.append(0, counts.cumsum())
    flat = column["sections"].flatten()
    fields = {field.name: values for field, values in zip(flat.type, flat.flatten(), strict=True)}
    fields["kind"] = pc.index_in(fields["kind"], pa.array(KINDS))
    numbers = np.array([fields[name].fill_null(0).to_numpy() for name in NUMBERS], "<i4")

    ranges = numbers[[NUMBERS.index(name) for name in ("kind", "text_start", "text_end")]].T
    end, nothing = (pa.scalar(each, pa.large_binary()) for each in (LABEL_END, b""))
    pairs = pc.binary_join_element_wise(
        _binary(fields["heading"]), _binary(fields["anchor"]), nothing, end
    )
    labels = pc.binary_join(pa.LargeListArray.from_arrays(starts, pairs), nothing)
    titles, texts, markdowns = (_binary(column[name]) for name in ("title", "text", "markdown"))
    for row in np.flatnonzero(counts | pc.binary_length(markdowns).to_numpy()).tolist():
        own, text = slice(starts[row], starts[row + 1]), texts[row].as_py()
        frames[row] = encode_frame(text, numbers[:, own].tobytes(), markdowns[row].as_py())
        if counts[row]:
            stretches[row] = encode_stretches(
                titles[row].as_py(), text, labels[row].as_py(), ranges[own].tobytes()
            )
    return labels, frames, stretches


def _binary(strings: pa.Array) -> pa.Array:
    return strings.cast(pa.large_binary()).fill_null(b"")
