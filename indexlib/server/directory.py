"""The directory: the crawl's seeds by category, as the corpus describes them."""

import asyncio
import time
import unicodedata
from typing import NamedTuple

import pyarrow.compute as pc
from starlette.concurrency import run_in_threadpool

from indexlib.corpus.reader import latest_record
from indexlib.query import deadline
from indexlib.storage import open_store
from indexlib.takedowns.following import unsaved_findings
from indexlib.takedowns.log import FindingsByRule, Takedowns
from indexlib.takedowns.visible import scan_corpus
from indexlib.text import restrictions
from indexlib.text.restrictions import Restrictions, snippet_source
from indexlib.urls import site_of

# The result of a slow scan is kept for at least this many times as long as the scan took.
KEEP_FOR_SCANS = 20
SLOW_SCAN_SECONDS = 2.0
# Many sites have no description, and the start of their text stands in. Each costs a read.
MOST_OPENINGS = 500
OPENING_CHARACTERS = 200


class Site(NamedTuple):
    """A seed, as its own page describes it."""

    url: str
    title: str
    description: str
    category: str


class Directory:
    """The list of sites, kept in memory between scans of the corpus."""

    def __init__(self, data: str) -> None:
        self._data = data
        self._sites: list[tuple[Site, Restrictions, str]] = []  # each with its folded text
        self._unbuilt_copies: FindingsByRule = {}
        self._version: int | None = None
        self._keep_until = 0.0
        self._scan: asyncio.Future[None] | None = None

    @property
    def was_read(self) -> bool:
        return self._version is not None

    async def refresh(self, version: int, timeout: float) -> None:
        """Scan the corpus again if the version is new. Past `timeout`, the scan goes on alone."""
        if version != self._version and time.monotonic() >= self._keep_until:
            if self._scan is None or self._scan.done():
                self._scan = asyncio.ensure_future(run_in_threadpool(self._read, version))
            for finished in (await asyncio.wait([self._scan], timeout=timeout))[0]:
                finished.result()

    def _read(self, version: int) -> None:
        started = time.monotonic()
        sites, store = _read_sites(self._data), open_store(self._data)
        self._unbuilt_copies = unsaved_findings(store, Takedowns(store))
        self._sites = [(site, allowed, _folded(" ".join(site))) for site, allowed in sites]
        self._version = version
        if (took := time.monotonic() - started) > SLOW_SCAN_SECONDS:
            self._keep_until = time.monotonic() + took * KEEP_FOR_SCANS

    def categories(self, words: str = "") -> dict[str, list[Site]]:
        """The sites that have all of `words`, by category; those with none are under "", last."""
        wanted = set(_folded(words).split())
        takedowns = Takedowns(self._data)
        takedowns.learn(self._unbuilt_copies)
        found: dict[str, list[Site]] = {}
        now = time.time()
        for site, allowed, text in deadline.checked(self._sites):
            if allowed.has_expired(now):
                continue
            if all(word in text for word in wanted) and not takedowns.hides(site.url):
                found.setdefault(site.category, []).append(site)
        return found


def _read_sites(data: str) -> list[tuple[Site, Restrictions]]:
    is_listed = (pc.field("depth") == 0) & ~pc.field("noindex") & pc.field("url").is_valid()
    sites, allowed = [], {}
    columns = [*Site._fields, "depth", "noindex", *restrictions.COLUMNS]
    for chunk in scan_corpus(data, columns, taken_down=True):
        for row in chunk.filter(is_listed).to_pylist():
            site = Site(*(row[name] or "" for name in Site._fields))
            site = site._replace(description=restrictions.shown_description(row))
            allowed[site.url] = Restrictions.of(row)
            sites.append(site._replace(title=site.title or site_of(site.url) or site.url))
    sites.sort(key=lambda site: (not site.category, _folded(site.category), _folded(site.title)))
    for at in [at for at, site in enumerate(sites) if not site.description][:MOST_OPENINGS]:
        sites[at] = sites[at]._replace(description=_opening(data, sites[at].url))
    return [(_within_limit(site, allowed[site.url]), allowed[site.url]) for site in sites]


def _within_limit(site: Site, allowed: Restrictions) -> Site:
    return site._replace(description=allowed.snippet(site.description)[0])


def _opening(data: str, url: str) -> str:
    record = latest_record(data, url, ["text", *restrictions.COLUMNS])
    # The page may have been stored again since the scan, with other restrictions.
    shown = Restrictions.of(record).snippet(snippet_source(record))[0] if record else ""
    text = " ".join(shown[: 5 * OPENING_CHARACTERS].split())
    if len(text) <= OPENING_CHARACTERS:
        return text
    return text[:OPENING_CHARACTERS].rsplit(" ", 1)[0] + " …"


def _folded(text: str) -> str:
    letters = unicodedata.normalize("NFKD", text.casefold())
    return "".join(letter for letter in letters if not unicodedata.combining(letter))
