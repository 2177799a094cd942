"""Compares a page with the rest of the crawl: is it a copy, a mirror's, a soft 404, or barren?"""

import json
from collections import OrderedDict
from typing import TYPE_CHECKING, NamedTuple

from crawler.frontier.contract import Count
from crawler.policy import soft404
from crawler.policy.mirrors import Owner
from crawler.policy.novelty import Novelty, Yield
from crawler.policy.scope import WEB_SCHEMES, path_of, scheme_of
from crawler.policy.traps import Patterns
from crawler.records import Kind, Note
from crawler.worker.errands import run_errand
from crawler.worker.mirrors import Mirrors
from crawler.worker.origins import Origin
from crawler.worker.visit import NotOurTurn, Visit
from pipelines.document import Source
from pipelines.items import PageItem

if TYPE_CHECKING:
    from crawler.worker.crawl import Crawl

_PROBES_PER_ORIGIN = 8
_PROBE_BYTES = 4 * 1024 * 1024
_RECENT_PAGES = 20_000


class Finding(NamedTuple):
    is_copy: bool = False
    is_soft_404: bool = False
    is_barren: bool = False
    mirror_of: str | None = None  # the origin that has the same page at the same path


def barren_runs(patterns: Patterns, add: int = 0, *, reset: bool = False) -> list[Count]:
    """How many barren pages in a row each pattern has yielded."""
    # Format 1 counted pages of figures too, under another name. Its runs start again.
    return [Count(f"barren run {pattern}", add, reset) for pattern in patterns]


class ContentJudge:
    def __init__(self, crawl: "Crawl") -> None:
        self._crawl = crawl
        self._session = crawl.session
        lead = crawl.run.politeness.most_connections
        self._mirrors = Mirrors(crawl.session, crawl.options.mirror_min_pages, lead)
        self._novelty = Novelty()
        self._first_seen_at: OrderedDict[int, tuple[str, Note]] = OrderedDict()  # by fingerprint

    async def examine(self, visit: Visit, page: PageItem) -> Finding:
        """For a page that is new or has changed."""
        origin = self._crawl.origins[visit.url]
        is_new = visit.record is None
        is_barren = is_new and self._count_yield(visit, page)
        ours = Owner.of(visit.url)
        reply = await self._session.ask(
            claims=[] if page.fingerprint is None else [(page.fingerprint, ours.pack())],
            counts=[origin.page_count(int(is_new))],
        )
        origin.pages = reply.counts[0]
        owner = Owner.unpack(reply.owners[0]) if reply.owners else ours
        if is_twin := is_new and owner.is_twin_of(ours):
            await self._mirrors.count_twin(origin, owner.origin)
        repeats_own_origin = owner != ours and owner.origin == ours.origin
        if await self._is_soft_404(visit, page, origin, repeats_own_origin):
            return Finding(is_soft_404=True)
        if owner == ours and page.fingerprint is not None:
            self._remember(page.fingerprint, visit)
        return Finding(owner != ours, False, is_barren, origin.mirror_of if is_twin else None)

    def _count_yield(self, visit: Visit, page: PageItem) -> bool:
        if not self._crawl.options.trap_barren_pages or scheme_of(visit.url) == "file":
            return False
        patterns = Patterns.of(visit.url)
        # A scan or a drawing has no text to judge by, and leads nowhere.
        if page.problem and not page.links:
            return False
        found = self._novelty.judge(patterns.section, visit.url, page.text, page.fingerprint)
        runs = barren_runs(patterns, int(found is Yield.BARREN), reset=found is Yield.NEW)
        self._session.pending.counts += runs
        return found in (Yield.BARREN, Yield.THIN)

    async def _is_soft_404(
        self, visit: Visit, page: PageItem, origin: Origin, is_copy: bool
    ) -> bool:
        if not _may_be_soft_404(visit.url, visit.note) or page.needs_javascript or not page.text:
            return False
        is_error = soft404.reads_like_an_error(page.title, page.text)
        if not (is_copy or is_error or origin.soft_404s):
            return False
        signature = soft404.signature(visit.url, page.title, page.text)
        # A site may show a real page for the unknown addresses below that page, as apps do.
        signs = {signature} if is_error else soft404.signs_above(visit.url, signature)
        async with origin.lock:
            is_suspect = is_copy or is_error or signature in origin.soft_404s
            if is_suspect and signs.isdisjoint(origin.soft_404s):
                await self._probe(visit, origin)
        if signs.isdisjoint(origin.soft_404s):
            return False
        # The first showing of the error page passed for a page. A second look removes it.
        url, note = self._first_seen_at.pop(page.fingerprint or 0, (None, visit.note))
        if url and url != visit.url and _may_be_soft_404(url, note):
            self._crawl.ledger.revisit(note._replace(afresh=True).task(url))
        return True

    async def _probe(self, visit: Visit, origin: Origin) -> None:
        url = self._probe_url(visit.url, origin)
        if url is None or url in origin.probed or len(origin.probed) >= _PROBES_PER_ORIGIN:
            return
        try:
            errand = await run_errand(self._crawl, visit, url, Kind.PROBE, _PROBE_BYTES)
        except NotOurTurn:
            return
        origin.probed.add(url)
        errand.log(self._crawl.ledger)
        if errand.status == 200 and errand.exchange:
            source = Source(url, errand.body, errand.exchange.headers)
            shown = await self._crawl.converter.convert_async(source)
            signature = soft404.signature(url, shown.title, shown.text)
            origin.soft_404s |= {signature, soft404.sign_beside(url, signature)}
            signatures = json.dumps(sorted(origin.soft_404s)).encode()
            self._session.pending.puts.append((*origin.soft_404_entry, signatures))

    def _probe_url(self, page_url: str, origin: Origin) -> str | None:
        """An unknown address beside the page, or else below it, that the crawl may fetch."""
        path = path_of(page_url).partition("?")[0].rstrip("/")
        for folder in (path.rpartition("/")[0], path):
            url = soft404.probe_url(f"{origin.url}{folder}/")
            if (
                self._crawl.definition.scope.covers(url)
                and origin.robots
                and origin.robots.allows(url)
            ):
                return url
        return None

    def _remember(self, fingerprint: int, visit: Visit) -> None:
        self._first_seen_at[fingerprint] = visit.url, visit.note
        if len(self._first_seen_at) > _RECENT_PAGES:
            self._first_seen_at.popitem(last=False)


def _may_be_soft_404(url: str, note: Note) -> bool:
    """Many sites show their front page for an unknown address. That one is real."""
    return scheme_of(url) in WEB_SCHEMES and not note.seed and path_of(url) != "/"
