"""Feeds Arrow arrays to the inverting kernel, and folds and stems the words that it finds."""

from threading import Lock
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from indexlib.kernels._native import Inverter, TextField
from indexlib.segment.file import Bytes, Sections
from indexlib.text.folding import fold_all
from indexlib.text.stemming import language_tag, stem_all

_BATCH_CHARACTERS = 4096
# Stemming holds the GIL, so threads take turns at it. The others meanwhile run their kernels.
_STEMMING = Lock()


class LexiconBuilder:
    """Builds one lexicon with its postings, from batches of documents."""

    def __init__(self) -> None:
        self._tags: set[int] = set()
        self._inverter = Inverter()

    def add_documents(self, languages: pa.Array) -> None:
        """Start a batch, whose fields are added next. `languages` has each document's."""
        encoded = one_array(languages).cast(pa.string()).dictionary_encode(null_encoding="encode")
        tags = [language_tag(code) for code in encoded.dictionary.to_pylist()]
        self._tags.update(tags)
        self._inverter.add_documents(np.array(tags, np.uint8)[encoded.indices.to_numpy()].data)

    def add_text(self, field: str, *sources: pa.Array, has_pieces: bool = False) -> None:
        """Index a text field. With `has_pieces`, no phrase spans a PIECE_SEPARATOR."""
        if all(array.null_count == len(array) for array in sources):
            return
        buffers = [string_buffers(array) for array in sources]
        self._inverter.add_text(field=TextField[field], sources=buffers, has_pieces=has_pieces)

    def add_property(self, mark: str, starts: NDArray[Any], values: pa.Array) -> None:
        """Index exact keys. Document d has the values from starts[d] up to starts[d + 1]."""
        self._inverter.add_property(ord(mark), starts.astype(np.int64).data, string_buffers(values))

    def finish(self, name: str) -> Sections:
        """The lexicon's sections, and the lengths of each field that has any words."""
        for tag in self._tags:
            with _STEMMING:
                self._inverter.set_terms(tag, *_forms_and_stems(self._inverter.tokens(tag), tag))
        sections: Sections = {
            f"{name}.{part}": content for part, content in self._inverter.finish().items()
        }
        for field in TextField:
            if lengths := encode_column(np.frombuffer(self._inverter.lengths(field), np.uint32)):
                sections[f"lengths.{field.value}"] = lengths
        return sections


def _forms_and_stems(tokens: str, tag: int) -> tuple[str, str]:
    """Fold and stem tokens, one to a line. Between batches, other threads can take the GIL."""
    forms, stems, start = [], [], 0
    while start < len(tokens):
        end = tokens.index("\n", min(start + _BATCH_CHARACTERS, len(tokens) - 1))
        batch = fold_all(tokens[start:end].split("\n"))
        forms.append("\n".join(batch))
        stems.append("\n".join(stem_all(batch, tag)))
        start = end + 1
    return "\n".join(forms), "\n".join(stems)


def one_array(array: pa.Array | pa.ChunkedArray) -> pa.Array:
    """The column as one contiguous array, copied only if it has several parts."""
    if not isinstance(array, pa.ChunkedArray):
        return array
    return array.chunk(0) if array.num_chunks == 1 else array.combine_chunks()


def string_buffers(array: pa.Array) -> tuple[memoryview, memoryview]:
    """The 64-bit offsets and the bytes of a string or binary array, a null being empty."""
    array = one_array(array).cast(pa.large_binary())
    array = array.fill_null(b"") if array.null_count else array
    _, offsets, data = array.buffers()
    if not len(array):
        return memoryview(bytes(8)), memoryview(b"")
    start = 8 * array.offset
    return memoryview(offsets)[start : start + 8 * (len(array) + 1)], memoryview(data or b"")


def encode_column(values: NDArray[Any]) -> bytes:
    """Bit-pack unsigned numbers at the width of the largest. Empty if all are 0."""
    if not (width := int(values.max(initial=0)).bit_length()):
        return b""
    octets = values.astype("<u4").view(np.uint8).reshape(-1, 4)
    bits = np.unpackbits(octets, axis=1, count=width, bitorder="little")
    return bytes([width]) + np.packbits(bits, bitorder="little").tobytes()


def decode_column(content: Bytes, count: int) -> NDArray[np.uint32]:
    """The `count` numbers that `encode_column` packed."""
    width, packed = content[0], np.frombuffer(content, np.uint8, offset=1)
    bits = np.zeros((count, 32), np.uint8)
    bits[:, :width] = np.unpackbits(packed, count=count * width, bitorder="little").reshape(
        count, -1
    )
    return np.packbits(bits, bitorder="little").view("<u4")
