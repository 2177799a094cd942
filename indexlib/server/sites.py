"""Reads the directory's sites from the corpus: each seed, its front page, and some other pages."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple
from urllib.parse import unquote

import pyarrow.compute as pc

from indexlib.corpus.reader import latest_record
from indexlib.takedowns.visible import scan_corpus
from indexlib.text import restrictions
from indexlib.text.restrictions import Restrictions, snippet_source
from indexlib.urls import folder_of, site_of

# Many sites have no description, and the start of their text stands in. Each costs a read.
MOST_OPENINGS = 500
OPENING_CHARACTERS = 200
# So many pages of a site are remembered, to tell between scans whether it still has any.
SAMPLE_PAGES = 20

_COLUMNS = ["url", "depth", "noindex", "category", "source", "seed", "is_private"]


class Site(NamedTuple):
    """A seed, as its own page describes it."""

    url: str
    title: str
    description: str
    category: str


class ListedPage(NamedTuple):
    """What decides whether a page can be shown now, and to whom."""

    url: str
    source: str
    is_private: bool
    allowed: Restrictions


@dataclass
class SeedPages:
    """The results that one seed brought in."""

    bare: Site | None = None
    """The entry that says nothing of any page. None if the seed is unknown."""
    bare_from: ListedPage | None = None  # the front page whose address it has
    fronts: list[tuple[Site, ListedPage]] = field(default_factory=list)
    sample: list[ListedPage] = field(default_factory=list)


def read_seed_pages(data: str) -> list[SeedPages]:
    """The pages of each seed. Rows that name no seed are grouped by their host and category."""
    seeds: dict[Hashable, SeedPages] = {}
    sampled: dict[Hashable, int] = {}
    is_result = pc.field("depth").is_valid() & ~pc.field("noindex")
    for row in _rows(data, [], is_result, taken_down=False):
        kind = (_group(row), row["source"], row["is_private"], row["unavailable_after"] is None)
        if (count := sampled.get(kind, 0)) < SAMPLE_PAGES:
            sampled[kind] = count + 1
            pages = seeds.setdefault(_group(row), SeedPages())
            pages.sample.append(_listed_page(row))
            if row["seed"] and not pages.bare:
                pages.bare = _bare_site(row["seed"], row)
    openings = 0
    for row in _rows(data, ["title", "description"], pc.field("depth") == 0, taken_down=True):
        if (found := seeds.get(_group(row))) is None:
            continue
        found.bare = _bare_site(row["url"], row)  # where the seed redirects, this is the site
        page = found.bare_from = _listed_page(row)
        if row["noindex"]:
            continue
        description = restrictions.shown_description(row)
        if not description and (openings := openings + 1) <= MOST_OPENINGS:
            description = _opening(data, page.url)
        title = row["title"] or site_of(page.url) or page.url
        site = Site(page.url, title, page.allowed.snippet(description)[0], row["category"] or "")
        found.fronts.append((site, page))
    return [*seeds.values()]


def _rows(
    data: str, columns: list[str], wanted: pc.Expression, *, taken_down: bool
) -> Iterator[dict[str, Any]]:
    columns = [*_COLUMNS, *columns, *restrictions.COLUMNS]
    for chunk in scan_corpus(data, columns, taken_down=taken_down):
        yield from chunk.filter(wanted & pc.field("url").is_valid()).to_pylist()


def _group(row: dict[str, Any]) -> Hashable:
    return row["seed"] or site_of(row["url"]), row["category"]


def _listed_page(row: dict[str, Any]) -> ListedPage:
    return ListedPage(row["url"], row["source"] or "", row["is_private"], Restrictions.of(row))


def _bare_site(url: str, row: dict[str, Any]) -> Site:
    place = site_of(url) + folder_of(url)
    title = unquote(place).rstrip("/") or url
    return Site(f"{url.partition(':')[0]}://{place}", title, "", row["category"] or "")


def _opening(data: str, url: str) -> str:
    record = latest_record(data, url, ["text", *restrictions.COLUMNS])
    # The page may have been stored again since the scan, with other restrictions.
    shown = Restrictions.of(record).snippet(snippet_source(record))[0] if record else ""
    text = " ".join(shown[: 5 * OPENING_CHARACTERS].split())
    if len(text) <= OPENING_CHARACTERS:
        return text
    return text[:OPENING_CHARACTERS].rsplit(" ", 1)[0] + " …"
