"""The directory: the crawl's seeds by category, as the corpus describes them."""

import asyncio
import time
import unicodedata
from typing import NamedTuple

import pyarrow.compute as pc
from starlette.concurrency import run_in_threadpool

from indexlib.corpus.reader import latest_record, scan_corpus
from indexlib.urls import site_of
from indexlib.versions.takedowns import Takedowns

# A large corpus is slow to scan, so a scan is kept for at least this many times what it took.
KEEP_FOR_SCANS = 20
QUICK_SCAN_SECONDS = 0.5
OPENING_CHARACTERS = 200


class Site(NamedTuple):
    url: str
    title: str
    description: str
    category: str


class Directory:
    def __init__(self, data: str) -> None:
        self._data = data
        self._sites: list[Site] = []
        self._version: int | None = None
        self._keep_until = 0.0
        self._reading = asyncio.Lock()

    async def categories(self, version: int, words: str = "") -> dict[str, list[Site]]:
        """The sites that have all of `words`, by category; those with none are under "", last."""
        async with self._reading:
            return await run_in_threadpool(self._categories, version, _folded(words).split())

    def _categories(self, version: int, words: list[str]) -> dict[str, list[Site]]:
        if version != self._version and time.monotonic() >= self._keep_until:
            started = time.monotonic()
            self._sites, self._version = _read_sites(self._data), version
            if (took := time.monotonic() - started) > QUICK_SCAN_SECONDS:
                self._keep_until = time.monotonic() + took * KEEP_FOR_SCANS
        takedowns = Takedowns(self._data)
        found: dict[str, list[Site]] = {}
        for site in self._sites:
            if not takedowns.hides(site.url) and (not words or _has_words(site, words)):
                found.setdefault(site.category, []).append(site)
        return found


def _read_sites(data: str) -> list[Site]:
    is_listed = (pc.field("depth") == 0) & ~pc.field("noindex") & pc.field("url").is_valid()
    sites = [
        Site(url, title or site_of(url) or url, description or _opening(data, url), category or "")
        for chunk in scan_corpus(data, [*Site._fields, "depth", "noindex"], taken_down=True)
        for url, title, description, category, *_ in (
            row.values() for row in chunk.filter(is_listed).to_pylist()
        )
    ]
    return sorted(sites, key=lambda s: (not s.category, _folded(s.category), _folded(s.title)))


def _opening(data: str, url: str) -> str:
    """Stands in for the description that many sites lack."""
    record = latest_record(data, url, ["text"]) or {}
    text = " ".join((record.get("text") or "")[: 5 * OPENING_CHARACTERS].split())
    return (
        text
        if len(text) <= OPENING_CHARACTERS
        else text[:OPENING_CHARACTERS].rsplit(" ", 1)[0] + " …"
    )


def _has_words(site: Site, words: list[str]) -> bool:
    text = _folded(" ".join(site))
    return all(word in text for word in words)


def _folded(text: str) -> str:
    letters = unicodedata.normalize("NFKD", text.casefold())
    return "".join(letter for letter in letters if not unicodedata.combining(letter))
