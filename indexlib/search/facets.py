"""How many matches have each site, language, file type and category."""

from collections import Counter
from collections.abc import Iterable, Sequence

from indexlib.segment.profiles import Profile

NAMES = ("site", "lang", "filetype", "category")

Facets = dict[str, dict[str, int]]


def tally_facets(profiles: Iterable[Sequence[Profile]], counts: Iterable[Sequence[int]]) -> Facets:
    """From each segment's profiles, and how many matches have each of them."""
    facets: Facets = {name: {} for name in NAMES}
    for segment_profiles, segment_counts in zip(profiles, counts, strict=True):
        for profile, count in zip(segment_profiles, segment_counts, strict=False):
            for name, value in zip(NAMES, profile, strict=False):
                if count and value:
                    facets[name][value] = facets[name].get(value, 0) + count
    return facets


def merge_facets(parts: Iterable[Facets]) -> Facets:
    """The sums, each facet's commonest value first."""
    sums: dict[str, Counter[str]] = {name: Counter() for name in NAMES}
    for part in parts:
        for name, counts in part.items():
            sums[name].update(counts)
    return {
        name: dict(sorted(counts.items(), key=lambda item: (-item[1], item[0])))
        for name, counts in sums.items()
    }
