"""`indexlib.urls.document_key` for a whole column at once."""

import numpy as np
import numpy.typing as npt
import pyarrow as pa
import xxhash


def keys_of(strings: pa.Array | pa.ChunkedArray) -> npt.NDArray[np.uint64]:
    """The 64-bit hash of each string. A null counts as empty."""
    values = strings.cast(pa.binary()).fill_null(b"").to_numpy(zero_copy_only=False)
    return np.fromiter(map(xxhash.xxh3_64_intdigest, values), np.uint64, len(values))
