"""The arithmetic of templates/charts.html, which draws charts as plain SVG."""

import math
from collections.abc import Iterable, Sequence

_CHARACTERS_ACROSS = 38


def axis_top(values: Iterable[float]) -> float:
    """A round number at or above the largest value, whose half is round too."""
    largest = max(values, default=0)
    if largest <= 2:
        return 2
    unit = 10.0 ** math.floor(math.log10(largest))
    steps = (2, 4, 6, 8, 10) if unit == 1 else (1, 1.2, 1.6, 2, 3, 4, 6, 8, 10)
    return next(step * unit for step in steps if step * unit >= largest)


def labelled(labels: Sequence[str]) -> range:
    """Which columns get a label, so that the labels fit on a phone; the last always does."""
    most = max(1, _CHARACTERS_ACROSS // (max(map(len, labels)) + 1))
    return range(len(labels) - 1, -1, -math.ceil(len(labels) / most))


def short_number(number: float) -> str:
    for size, suffix in ((1e9, "G"), (1e6, "M"), (1e3, "k")):
        if number >= size:
            return f"{number / size:.3g}{suffix}"
    return f"{number:g}"


def duration(seconds: float) -> str:
    units = ((365 * 86400, "years"), (86400, "days"), (3600, "hours"), (60, "min"))
    for size, name in units:
        if seconds >= 2 * size:
            return f"{seconds / size:.3g} {name}"
    return f"{seconds:.3g} s" if seconds >= 1 else f"{seconds * 1000:.3g} ms"
