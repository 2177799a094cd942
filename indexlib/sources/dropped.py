"""Keeps a dropped private source's pages from falling to a source that more people may read."""

import re
from collections.abc import Iterable, Iterator, Sequence

from msgspec.structs import replace

from indexlib.sources.model import EVERYONE, Config, Source
from indexlib.sources.ownership import SourceMap
from indexlib.sources.scope import place_of, scheme_of
from indexlib.urls import folder_of

DELETED_SEEDS = ".deleted-seeds"
"""Ends the name under which the seeds that were deleted from a private source count as dropped."""


def with_dropped_denied(config: Config, dropped: Iterable[Source]) -> Config:
    """The configuration, with a `deny` wherever a source would take over such pages.

    A source that has a seed for the very same folder, or for one inside it, does take them.
    """
    private = [source for source in dropped if EVERYONE not in source.groups]
    if not private:
        return config
    present, denied = SourceMap(config.sources), dict[str, dict[str, None]]()
    for source in private:
        for seed in source.seeds:
            heir = present.owner(seed)
            if heir is None or heir.source.groups <= source.groups:
                continue
            is_same_site = place_of(heir.seed) == place_of(seed)
            if not (is_same_site and folder_of(heir.seed) == folder_of(seed)):
                folder = folder_of(seed) if is_same_site or source.scope == "prefix" else "/"
                denied.setdefault(heir.source.name, {})[_pattern(source, seed, folder)] = None
    sources = (
        replace(source, deny=tuple(dict.fromkeys(source.deny) | denied[source.name]))
        if source.name in denied
        else source
        for source in config.sources
    )
    return replace(config, sources=tuple(sources)) if denied else config


def deleted_seeds(earlier: dict[str, Source], present: Sequence[Source]) -> Iterator[Source]:
    """For each private source that has lost seeds, a dropped source that has them."""
    for source in present:
        before = earlier.get(source.name)
        if before is None or EVERYONE in before.groups or before.seeds == source.seeds:
            continue
        own, name = SourceMap([source]), source.name[: 64 - len(DELETED_SEEDS)] + DELETED_SEEDS
        if seeds := [seed for seed in before.seeds if own.owner(seed, via="") is None]:
            seeds += earlier[name].seeds if name in earlier else ()
            readers = tuple(sorted(before.groups))
            yield Source(name=name, seeds=tuple(dict.fromkeys(seeds)), readers=readers)


def _pattern(source: Source, seed: str, folder: str) -> str:
    """Its comment is for `why`, which quotes the pattern."""
    scheme = "" if scheme_of(seed) == "file" else "https?://"
    start = re.escape(place_of(seed) + folder.removesuffix("/"))
    return rf"(?#the private source {source.name} was dropped)^{scheme}{start}(?:[/?]|$)"
