"""Recognises a host that mirrors another, and takes that back if a spot check differs."""

from typing import TYPE_CHECKING

import xxhash

from crawler.frontier.contract import Count, Step
from crawler.policy.mirrors import is_mirror, is_sampled
from crawler.policy.scope import path_of
from crawler.worker.origins import Origin, origin_entry

if TYPE_CHECKING:
    from crawler.worker.crawl import Crawl

_ORIGINAL, _MIRROR = 0, 1


class Mirrors:
    def __init__(self, crawl: "Crawl") -> None:
        self._crawl = crawl
        self._session = crawl.session
        self._doubts: list[str] = []

    async def count_twin(self, url: str, origin: Origin, other_origin: int) -> None:
        """The page at `url` was first seen at the same path of another origin."""
        (name,) = (await self._session.ask(gets=[origin_entry(other_origin)])).values
        if name is None:
            return
        other = name.decode()
        # Two hosts that are crawled at once take turns to be first, so they share one count.
        counts = [Count("twins " + " ".join(sorted([origin.url, other])), 1), origin.page_count()]
        if is_sampled(url) and not origin.mirror_of:
            counts.append(_confirmations(other + path_of(url), 1))
        shared, pages, *_ = (await self._session.ask(counts=counts)).counts
        least = self._crawl.options.mirror_min_pages
        lead = self._crawl.run.politeness.most_connections
        if origin.mirror_of is None and is_mirror(shared, pages, least, lead):
            await self._declare(origin, other)

    def doubt(self, url: str) -> None:
        """A spot check has found new content. The original may just not have got there yet."""
        self._doubts.append(url)

    def settle_doubts(self) -> None:
        """Call this when nothing is queued or leased: every original has then caught up."""
        if not self._doubts:
            return
        frontier = self._session.frontier
        asked = Step(self._session.worker, counts=list(map(_confirmations, self._doubts)))
        confirmed = frontier.step(asked).counts
        differing = [url for url, count in zip(self._doubts, confirmed, strict=True) if not count]
        for url in differing:
            origin = self._crawl.origins[url]
            origin.mirror_of = ""
            self._session.pending.puts.append((*origin.mirror_entry, b""))
            self._crawl.tally.forget_mirror(origin.url)
        if differing:
            frontier.wake()
        self._doubts.clear()

    async def _declare(self, origin: Origin, original: str) -> None:
        # An origin keeps its role for good, so that mirrors can't all defer to each other.
        for url, role in ((original, _ORIGINAL), (origin.url, _MIRROR)):
            key = xxhash.xxh3_64_intdigest(f"role of {url}".encode())
            if (await self._session.ask(claims=[(key, role)])).owners != [role]:
                return
        origin.mirror_of = original
        self._session.pending.puts.append((*origin.mirror_entry, original.encode()))


def _confirmations(url: str, add: int = 0) -> Count:
    return Count(f"confirmed {url}", add)
