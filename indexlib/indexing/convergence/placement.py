"""What the rules say of one stored page: its source, its category, and whether it is left out."""

from collections.abc import Mapping
from typing import Any

from indexlib.indexing.convergence.checkpoint import Roots, Rules
from indexlib.sources.loading import load_url_filter
from indexlib.sources.model import IMPORTED, Source
from indexlib.sources.ownership import SourceMap, pattern_refusal

Row = dict[str, Any]

# What `Placement.changes` reads.
COLUMNS = (
    *("id", "url", "depth", "deleted", "excluded", "source", "seed", "is_private"),
    *("category", "own_category", "filetype", "selectors", "pipelines"),
)

_LISTINGS = ("sitemap", "feed")
_WITH_SELECTORS = ("html", "md")


class Placement:
    """Compares rows with the rules. A row with no depth was imported, and the rest were crawled."""

    def __init__(self, rules: Rules, roots: Roots) -> None:
        """Raises UsageError if one of the `url_filters` can't be imported."""
        self._rules = rules
        self._roots = roots
        self._by_name = {source.name: source for source in rules.sources}
        self._retired_names = {source.name for source in rules.retired}
        self._present = SourceMap(rules.sources, load_filter=load_url_filter)
        self._retired = SourceMap(rules.retired)
        self._filters = {
            path: load_url_filter(path) for s in rules.sources for path in s.url_filters
        }
        for seed, urls in roots.items():
            for url in urls:
                self._present.add_root(url, seed)
                self._retired.add_root(url, seed)
        self.names = {*self._by_name, *self._retired_names}
        self.true_depths: Mapping[str, int] = {}
        """By URL, where a page is closer to a seed than its row says."""

    def changes(self, row: Row) -> Row:
        """The columns that must change. New `selectors` mean converting the page again."""
        wanted = self._of_imported(row) if row["depth"] is None else self._of_crawled(row)
        return {name: value for name, value in wanted.items() if value != row[name]}

    def depth(self, row: Row) -> int:
        """A crawled page's depth. Only a seed, or where one redirects to, has 0."""
        url = row["url"]
        if url in self._present.seeds:
            return 0
        if depth := int(row["depth"]):
            return self.true_depths.get(url, depth)
        owner = self._present.owner(url, row["seed"])
        return 0 if owner and url in self._roots.get(owner.seed, ()) else 1

    def refusal(self, row: Row, depth: int) -> str | None:
        """Why a crawled page would be left out at this depth."""
        is_listing = row["filetype"] in _LISTINGS
        return self._present.refusal(row["url"], row["seed"], depth=depth, is_listing=is_listing)

    def exceeded_depth(self, row: Row) -> int | None:
        """Its source's `depth`, if nothing else leaves the page out."""
        if row["depth"] is None or self.refusal(row, 0) or not self.refusal(row, self.depth(row)):
            return None
        owner = self._present.owner(row["url"], row["seed"])
        return owner.source.depth if owner else None

    def _of_crawled(self, row: Row) -> Row:
        url, depth = row["url"], self.depth(row)
        privacy = {"is_private": row["is_private"] or url.startswith("file:")}
        owner = self._present.owner(url, row["seed"], is_listing=row["filetype"] in _LISTINGS)
        if owner is None and row["source"] is None and not self._was_left_out(row):
            return privacy | _excluded(None)
        if owner is None and row["source"] in self._retired_names:
            return _excluded(_dropped(row["source"]))
        if (refusal := self.refusal(row, depth)) or owner is None:
            return _excluded(refusal)
        source = owner.source
        place = {"source": source.name, "seed": owner.seed, "category": source.category}
        return place | {"depth": depth} | privacy | _excluded(None) | _selectors(row, source)

    def _was_left_out(self, row: Row) -> bool:
        """Whether a row that has never had a source lacks one by the user's choice.

        It doesn't if a user's own spider stored it, or its site has yet to be added to the file.
        """
        is_from_first_release = row["pipelines"] is None
        if is_from_first_release and self._rules.has_earlier_crawl:
            return True
        return self._retired.owner(row["url"]) is not None

    def _of_imported(self, row: Row) -> Row:
        name = row["source"] or IMPORTED
        if name in self._retired_names:
            return _excluded(_dropped(name))
        source = self._by_name.get(name)
        if source is None:
            return {"source": name} | _excluded(None)
        if refusal := pattern_refusal(source, row["url"] or row["id"], self._filters):
            return _excluded(f"{refusal} (source {name})")
        own = row["category"] if row["own_category"] is None else row["own_category"] or None
        category = {"category": own, "own_category": None}
        if source.category:
            category = {"category": source.category, "own_category": own or ""}
        return {"source": name} | category | _excluded(None) | _selectors(row, source)


def _excluded(reason: str | None) -> Row:
    return {"excluded": reason, "deleted": reason is not None}


def _dropped(name: str) -> str:
    return f"its source, {name}, was dropped"


def _selectors(row: Row, source: Source) -> Row:
    """Release 0.1.0 recorded none, so its text stays until the source names a selector."""
    wanted = [source.content_selector or "", source.boilerplate_selector or ""]
    is_known = row["selectors"] is not None or any(wanted)
    return {"selectors": wanted} if is_known and row["filetype"] in _WITH_SELECTORS else {}
