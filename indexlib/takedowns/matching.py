"""Matching a table's rows against the names that are taken down."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from indexlib.takedowns.rules import Names


def taken_down_rows(table: pa.Table, hidden: Names) -> NDArray[np.bool_]:
    """Return a mask of the rows whose `id` or `url` is one of the hidden names."""
    exact = pa.array([*map(_as_bytes, hidden.exact)], pa.binary())
    mask = np.zeros(len(table), np.bool_)
    for column in ("id", "url"):
        names = table[column].cast(pa.binary())
        matches = pc.is_in(names, exact)
        for prefix in hidden.prefixes:
            matches = pc.or_(matches, pc.starts_with(names, _as_bytes(prefix)))
        mask |= matches.fill_null(False).to_numpy()
    return mask


def _as_bytes(name: str) -> bytes:
    # A name from the command line may not be valid Unicode, which Arrow's strings must be.
    return name.encode("utf-8", "surrogatepass")
