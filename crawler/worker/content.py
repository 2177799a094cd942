"""Compares a page with the rest of the crawl: is it a copy, a mirror's, a soft 404, or barren?"""

from dataclasses import dataclass, field
from typing import NamedTuple

from crawler.frontier.contract import Count
from crawler.policy.mirrors import Owner
from crawler.policy.novelty import Novelty, Yield
from crawler.policy.traps import Patterns
from crawler.worker.frontier_client import FrontierClient
from crawler.worker.mirrors import Mirrors
from crawler.worker.robots_cache import RobotsCache
from crawler.worker.soft_404s import Soft404Detector
from crawler.worker.visit import Visit
from indexlib.sources.scope import scheme_of
from pipelines.items import PageItem


class Finding(NamedTuple):
    is_copy: bool = False
    is_soft_404: bool = False
    is_barren: bool = False
    mirror_of: str | None = None  # the origin that has the same page at the same path


def barren_runs(patterns: Patterns, add: int = 0, *, reset: bool = False) -> list[Count]:
    """The frontier's counters of how many barren pages in a row each pattern has yielded."""
    # Format 1 counted pages of figures too, under another name. Its runs start again.
    return [Count(f"barren run {pattern}", add, reset) for pattern in patterns]


@dataclass
class ContentJudge:
    client: FrontierClient
    robots: RobotsCache
    mirrors: Mirrors
    soft_404s: Soft404Detector
    looks_for_traps: bool
    _novelty: Novelty = field(default_factory=Novelty)

    async def examine(self, visit: Visit, page: PageItem) -> Finding:
        """Call this for a page that is new or has changed."""
        origin, is_new = self.robots[visit.url], visit.record is None
        is_barren = is_new and self._count_yield(visit, page)
        ours = Owner.of(visit.url)
        reply = await self.client.ask(
            claims=[] if page.fingerprint is None else [(page.fingerprint, ours.pack())],
            counts=[origin.page_count(int(is_new))],
        )
        origin.pages = reply.counts[0]
        owner = Owner.unpack(reply.owners[0]) if reply.owners else ours
        if is_twin := is_new and owner.is_twin_of(ours):
            await self.mirrors.count_twin(origin, owner.origin)
        repeats_own_origin = owner != ours and owner.origin == ours.origin
        if await self.soft_404s.is_soft_404(visit, page, origin, repeats_own_origin):
            return Finding(is_soft_404=True)
        if owner == ours and page.fingerprint is not None:
            self.soft_404s.remember(visit, page.fingerprint)
        return Finding(owner != ours, False, is_barren, origin.mirror_of if is_twin else None)

    def _count_yield(self, visit: Visit, page: PageItem) -> bool:
        """Count the page for its URL patterns, and return whether it says next to nothing new."""
        if not self.looks_for_traps or scheme_of(visit.url) == "file":
            return False
        # A scan or a drawing has no text to judge by, and leads nowhere.
        if page.problem and not page.links:
            return False
        patterns = Patterns.of(visit.url)
        found = self._novelty.judge(patterns.section, visit.url, page.text, page.fingerprint)
        runs = barren_runs(patterns, int(found is Yield.BARREN), reset=found is Yield.NEW)
        self.client.pending.counts += runs
        return found in (Yield.BARREN, Yield.THIN)
