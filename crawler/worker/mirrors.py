"""Recognises a host that mirrors another, so that the summary can name it.

A mirror is still crawled whole: only a fetch can show that one of its pages differs.
"""

import xxhash

from crawler.frontier.contract import Count
from crawler.policy.mirrors import is_mirror
from crawler.worker.frontier_client import FrontierClient
from crawler.worker.robots_cache import Origin, origin_entry

_ORIGINAL, _MIRROR = 0, 1


class Mirrors:
    def __init__(self, client: FrontierClient, least_pages: int, lead: int) -> None:
        """`lead` is how many pages one host can be ahead of another that is crawled beside it."""
        self._client = client
        self._least_pages = least_pages
        self._lead = lead

    async def count_twin(self, origin: Origin, other_origin: int) -> None:
        """A page of `origin` was first seen at the same path of another origin."""
        if origin.mirror_of or not self._least_pages:
            return
        (name,) = (await self._client.ask(gets=[origin_entry(other_origin)])).values
        if name is None:
            return
        other = name.decode()
        # Two hosts that are crawled at once take turns to be first, so they share one count.
        counts = [Count("twins " + " ".join(sorted([origin.url, other])), 1), origin.page_count()]
        shared, pages = (await self._client.ask(counts=counts)).counts
        if is_mirror(shared, pages, self._least_pages, self._lead):
            await self._declare(origin, other)

    async def _declare(self, origin: Origin, original: str) -> None:
        # An origin keeps its role for good, so that two are never called mirrors of each other.
        for url, role in ((original, _ORIGINAL), (origin.url, _MIRROR)):
            key = xxhash.xxh3_64_intdigest(f"role of {url}".encode())
            if (await self._client.ask(claims=[(key, role)])).owners != [role]:
                return
        origin.mirror_of = original
        self._client.pending.puts.append((*origin.mirror_entry, original.encode()))
