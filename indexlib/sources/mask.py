"""The access mask: which documents of one index version a reader may not see."""

from collections.abc import Callable
from typing import NamedTuple

LOCAL_FILES = "file:"
# Each mask in use has caches of its own, so only this many are kept.
MASKS_KEPT = 16


class AccessMask(NamedTuple):
    """Shards that have this mask answer as if the hidden documents had never been indexed.

    A document's source decides, and its URL does too where the source is in doubt: if it has none,
    or if the version was built under other rules.
    """

    hidden_sources: frozenset[str]
    opened_sources: frozenset[str]  # whose private pages may be read
    # Each seed's URL prefix, and whether it is hidden. Of those that match, the last decides.
    folders: tuple[tuple[str, bool], ...]
    hides_outside_folders: bool  # of the documents that have no source
    is_stale: bool  # the rules have changed since the build
    has_anchors: bool = True  # False where a hidden page may have lent its link text
    pagerank_scale: float = 1.0  # makes the visible pages' PageRank add up to 1

    def hides_source(self, source: str, is_private: bool) -> bool:
        return source in self.hidden_sources or (is_private and source not in self.opened_sources)

    def page_test(self) -> Callable[[str, bool, str], bool]:
        """A function of a page's source, `is_private` and URL, which tells whether it is hidden.

        search/shard/masking.py decides the same for a whole shard.
        """
        folders = dict(self.folders)

        def hides(source: str, is_private: bool, url: str) -> bool:
            if self.hides_source(source, is_private):
                return True
            url += "/"  # a folder's own address may lack the slash
            end = len(url) if not source or self.is_stale else 0
            while (end := url.rfind("/", 0, end)) > 0:
                if (is_hidden := folders.get(url[: end + 1])) is not None:
                    return is_hidden
            return not source and (self.hides_outside_folders or url.startswith(LOCAL_FILES))

        return hides
