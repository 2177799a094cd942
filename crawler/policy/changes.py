"""What an edit of the sources means for a crawl that has already stored pages."""

import math
from collections.abc import Mapping

import msgspec
import xxhash

from indexlib.sources.model import Source
from indexlib.sources.ownership import SourceMap


def widened(before: SourceMap, after: SourceMap) -> set[str]:
    """The names of the sources that may now want URLs that were found earlier and left out."""
    names = set()
    for seed, owner in after.seeds.items():
        earlier = before.seeds.get(seed)
        if _is_wider(earlier.source, owner.source) if earlier else before.has_host(seed):
            names.add(owner.source.name)
    # The pages of a dropped seed fall to the source around it, which has other rules.
    heirs = (after.owner(seed, "") for seed in before.seeds.keys() - after.seeds.keys())
    return names | {heir.source.name for heir in heirs if heir}


def with_changed_sign_in(before: Mapping[str, Source], after: Mapping[str, Source]) -> set[str]:
    """The sources that have gained or lost credentials, and so are shown other pages."""
    return {
        name
        for name, source in after.items()
        if name in before and _signs_in(source) != _signs_in(before[name])
    }


def digest_of_rules(sources: Mapping[str, Source]) -> bytes:
    """Changes whenever the sources may want other URLs."""
    rules = sorted(
        (each.seeds, each.scope, each.allow, each.deny, str(each.depth), each.url_filters)
        for each in sources.values()
    )
    return xxhash.xxh3_64_hexdigest(msgspec.json.encode(rules)).encode()


def _is_wider(old: Source, new: Source) -> bool:
    return old is not new and (
        old.scope != new.scope
        or (bool(old.allow) and old.allow != new.allow)
        or not {*old.deny} <= {*new.deny}
        or not {*old.url_filters} <= {*new.url_filters}
        or not {*new.keep} <= {*old.keep}
        or _depth(old) < _depth(new)
    )


def _depth(source: Source) -> float:
    return math.inf if source.depth is None else source.depth


def _signs_in(source: Source) -> bool:
    return bool(source.login or source.credentials)
