"""The directory: the crawl's seeds by category, for as long as each has pages."""

import asyncio
import time
import unicodedata
from collections.abc import Callable, Iterator
from functools import lru_cache

from starlette.concurrency import run_in_threadpool

from indexlib.query import deadline
from indexlib.server.sites import ListedPage, SeedPages, Site, read_seed_pages
from indexlib.sources.mask import AccessMask
from indexlib.storage import open_store
from indexlib.takedowns.following import unsaved_findings
from indexlib.takedowns.log import FindingsByRule, Takedowns

# The result of a slow scan is kept for at least this many times as long as the scan took.
KEEP_FOR_SCANS = 20
SLOW_SCAN_SECONDS = 2.0

# Gives one reader's sites that have some words, by category.
Categories = Callable[[str], dict[str, list[Site]]]


class Directory:
    """The list of sites, kept in memory between scans of the corpus."""

    def __init__(self, data: str) -> None:
        self._data = data
        self._seeds: list[SeedPages] = []
        self._unbuilt_copies: FindingsByRule = {}
        self._version: int | None = None
        self._takedowns: Takedowns | None = None  # as they were at the scan
        self._keep_until = 0.0
        self._scan: asyncio.Future[None] | None = None

    @property
    def was_read(self) -> bool:
        return self._version is not None

    async def refresh(self, version: int, timeout: float) -> None:
        """Scan the corpus again after a build or a takedown. Past `timeout`, it goes on alone."""
        if time.monotonic() >= self._keep_until and await self._is_outdated(version):
            if self._scan is None or self._scan.done():
                self._scan = asyncio.ensure_future(run_in_threadpool(self._read, version))
            for finished in (await asyncio.wait([self._scan], timeout=timeout))[0]:
                finished.result()

    async def _is_outdated(self, version: int) -> bool:
        if version != self._version or self._takedowns is None:
            return True
        return await run_in_threadpool(self._takedowns.has_changed)

    def _read(self, version: int) -> None:
        started, store = time.monotonic(), open_store(self._data)
        takedowns, seeds = Takedowns(store), read_seed_pages(self._data)
        self._unbuilt_copies = unsaved_findings(store, Takedowns(store))
        self._seeds, self._takedowns, self._version = seeds, takedowns, version
        if (took := time.monotonic() - started) > SLOW_SCAN_SECONDS:
            self._keep_until = time.monotonic() + took * KEEP_FOR_SCANS

    def categories(self, mask: AccessMask | None, words: str) -> dict[str, list[Site]]:
        """The sites that have all of `words`, by category; those with none are under "", last."""
        takedowns, now = Takedowns(self._data), time.time()
        takedowns.learn(self._unbuilt_copies)

        # The scan may be older than the index, so its sources are in doubt.
        hides = mask and mask._replace(is_stale=True).page_test()

        def may_read(page: ListedPage | None) -> bool:
            return not (hides and page and hides(page.source, page.is_private, page.url))

        def is_shown(page: ListedPage) -> bool:
            return may_read(page) and not (
                page.allowed.has_expired(now) or takedowns.hides(page.url)
            )

        wanted = set(_folded(words).split())
        found: dict[str, list[Site]] = {}
        for site in deadline.checked(sorted(set(self._sites(is_shown, may_read)), key=_order)):
            if all(word in _searched_text(site) for word in wanted):
                found.setdefault(site.category, []).append(site)
        return found

    def _sites(
        self, is_shown: Callable[[ListedPage], bool], may_read: Callable[[ListedPage | None], bool]
    ) -> Iterator[Site]:
        """A site whose front page can't be shown is listed by its address."""
        for seed in deadline.checked(self._seeds):
            if fronts := [site for site, page in seed.fronts if is_shown(page)]:
                yield from fronts
            elif seed.bare and may_read(seed.bare_from) and any(map(is_shown, seed.sample)):
                yield seed.bare


@lru_cache(maxsize=100_000)
def _order(site: Site) -> tuple[bool, str, str, str]:
    return not site.category, _folded(site.category), _folded(site.title), site.url


@lru_cache(maxsize=100_000)
def _searched_text(site: Site) -> str:
    return _folded(" ".join(site))


def _folded(text: str) -> str:
    letters = unicodedata.normalize("NFKD", text.casefold())
    return "".join(letter for letter in letters if not unicodedata.combining(letter))
