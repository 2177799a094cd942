"""The documents that a filter selects."""

from collections.abc import Callable, Sequence

from indexlib.kernels._native import DocumentSet, Shard
from indexlib.query.filters import category_key
from indexlib.query.tree import Filter
from indexlib.search.shard.segments import OpenSegment
from indexlib.segment import LINK_MARK, NAME_MARK
from indexlib.segment.profiles import Profile

_SCHEMES = ("http://", "https://", "file://")
_LAST_DAY = 2**32 - 1


def _is_on_site(profile: Profile, site: str) -> bool:
    """Subdomains count, and so does any port unless one is given."""
    own = profile.site if site.rpartition(":")[2].isdecimal() else _without_port(profile.site)
    return own == site or own.endswith(f".{site}")


def _without_port(site: str) -> str:
    host, _, port = site.rpartition(":")
    return host if port.isdecimal() else site


_PROFILE_TESTS: dict[str, Callable[[Profile, str], bool]] = {
    "site": _is_on_site,
    # Unlike `site`, only this very host and port. Users can't type it.
    "host": lambda profile, site: profile.site == site,
    "lang": lambda profile, lang: profile.lang == lang,
    "filetype": lambda profile, filetype: profile.filetype == filetype,
    "contains": lambda profile, kind: kind in profile.contains.split(),
    "category": lambda profile, category: category_key(profile.category) == category,
}


def select(shard: Shard, segments: Sequence[OpenSegment], wanted: Filter) -> DocumentSet:
    name, value = wanted
    if name == "link":
        targets = (value.removesuffix("/"), value.removesuffix("/") + "/")
        return shard.with_property([LINK_MARK + s + t for s in _SCHEMES for t in targets], [])
    if name == "site" and "/" in value:
        return shard.with_property([], [NAME_MARK + scheme + value for scheme in _SCHEMES])
    if name in ("before", "after"):
        from datetime import date

        day = date.fromisoformat(value).toordinal()
        return shard.with_date(1, day - 1) if name == "before" else shard.with_date(day, _LAST_DAY)
    test = _PROFILE_TESTS[name]
    return shard.with_profile([[test(profile, value) for profile in c.profiles] for c in segments])
