"""Aggregates of a column as (label, count) pairs, for the charts and the crawl report."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

Pairs = list[tuple[str, int]]


def commonest(column: pa.ChunkedArray, most: int | None = None) -> Pairs:
    """Each value with its count, the most frequent first."""
    counted = pc.value_counts(column.drop_null())
    table = pa.Table.from_struct_array(counted)
    ordered = table.sort_by([("counts", "descending"), ("values", "ascending")])[:most]
    return [(str(row["values"]), row["counts"]) for row in ordered.to_pylist()]


def histogram(values: Any, bounds: Sequence[tuple[float, str]], beyond: str) -> Pairs:
    """How many values lie up to each labelled bound, and past the last; nothing for no values."""
    if not len(values):
        return []
    places = np.searchsorted([bound for bound, _ in bounds], values)
    counts = np.bincount(places, minlength=len(bounds) + 1).tolist()
    return list(zip([*(label for _, label in bounds), beyond], counts, strict=True))


def epoch_seconds(times: pa.ChunkedArray) -> Any:
    return times.drop_null().cast(pa.int64()).to_numpy() / 1e6


def running_total(seconds: Any, steps: int = 25) -> Pairs:
    """How many of these moments had passed, at even steps from the first to the last."""
    if not len(seconds):
        return []
    ordered = np.sort(seconds)
    span = ordered[-1] - ordered[0]
    moments = np.linspace(ordered[0], ordered[-1], min(steps, int(span) + 1) + 1)[1:]
    layout = "%H:%M:%S" if span < 600 else "%H:%M" if span < 86400 else "%d %b"
    labels = [datetime.fromtimestamp(moment, UTC).strftime(layout) for moment in moments]
    totals = np.searchsorted(ordered, moments, "right").tolist()
    return list(dict(zip(labels, totals, strict=True)).items())  # one step for each label
