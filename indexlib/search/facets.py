"""Facets: how many matches have each value of a keyword field."""

from collections import Counter
from collections.abc import Iterable, Sequence

from indexlib.schema import FACETS
from indexlib.segment.profiles import Profile

# For each facet, the count of each value.
Facets = dict[str, dict[str, int]]


def tally_facets(profiles: Iterable[Sequence[Profile]], counts: Iterable[Sequence[int]]) -> Facets:
    """Count the facets, given each segment's profiles and the number of matches with each."""
    facets: Facets = {name: {} for name in FACETS}
    for segment_profiles, segment_counts in zip(profiles, counts, strict=True):
        for profile, count in zip(segment_profiles, segment_counts, strict=False):
            for name, values in facets.items():
                if count and (value := profile[name]):
                    values[value] = values.get(value, 0) + count
    return facets


def merge_facets(parts: Iterable[Facets]) -> Facets:
    """Add up the counts. Each facet's commonest value comes first."""
    sums: dict[str, Counter[str]] = {name: Counter() for name in FACETS}
    for part in parts:
        for name, counts in part.items():
            sums[name].update(counts)
    return {
        name: dict(sorted(counts.items(), key=lambda item: (-item[1], item[0])))
        for name, counts in sums.items()
    }
