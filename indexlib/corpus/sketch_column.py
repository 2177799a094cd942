"""Reading the `sketch` column as a NumPy array."""

import numpy as np
import pyarrow as pa

from indexlib.sketches import SKETCH, Sketches


def sketches_in(column: pa.ChunkedArray) -> Sketches:
    """Unpack the corpus's `sketch` column, leaving out its nulls."""
    packed = column.drop_null().combine_chunks().cast(pa.binary(SKETCH.itemsize))
    return np.frombuffer(packed.buffers()[1] or b"", SKETCH, len(packed))
