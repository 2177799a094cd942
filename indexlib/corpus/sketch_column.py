"""Reading the `sketch` column as a NumPy array."""

import numpy as np
import pyarrow as pa

from indexlib.sketches import SKETCH, Sketches


def sketches_in(column: pa.ChunkedArray) -> Sketches:
    """Unpack the corpus's `sketch` column, leaving out its nulls."""
    # Cast first, since an array of strings ends at 2 GB.
    packed = column.drop_null().cast(pa.binary(SKETCH.itemsize)).combine_chunks()
    return np.frombuffer(packed.buffers()[1] or b"", SKETCH, len(packed))


def sketch_view(array: pa.Array) -> Sketches:
    """Like `sketches_in`, but of one array, whose memory it shares if it can."""
    if count := len(array) - array.null_count:
        _, offsets, data = array.buffers()
        first, end = np.frombuffer(offsets, np.int32)[[array.offset, array.offset + len(array)]]
        if end - first == count * SKETCH.itemsize:
            return np.frombuffer(data, SKETCH, count, first)
    return sketches_in(pa.chunked_array([array]))
