"""Sends the requests that settle whether a site is having an outage."""

from typing import TYPE_CHECKING

from crawler.frontier.contract import Count
from crawler.policy.scope import origin_of
from crawler.policy.walls import Answer, Symptom
from crawler.protocols.errors import describe
from crawler.records import WITNESS_REQUESTS, Kind
from crawler.worker.answers import WHOLE_PAGE, Converted, answer_of
from crawler.worker.errands import Errand, run_errand
from crawler.worker.visit import Visit
from crawler.worker.witnesses import Witness
from indexlib.urls import canonical_url
from pipelines.items import PageItem

if TYPE_CHECKING:
    from crawler.worker.crawl import Crawl

_LONGEST_DETOUR = 4


class WitnessAsker:
    def __init__(self, crawl: "Crawl") -> None:
        self._crawl = crawl

    def may_ask(self, visit: Visit, url: str) -> bool:
        return self._may_request(visit, url) and self._crawl.definition.scope.covers(url)

    async def ask(self, visit: Visit, witness: Witness) -> Answer:
        crawl, (url, record) = self._crawl, witness
        if reason := crawl.reason_to_postpone(visit):
            return Answer(url, Symptom.FAILING, reason)
        # Not If-Modified-Since: a maintenance notice that is an old file would answer 304.
        errand = await self._request(visit, url, {"If-None-Match": record.etag or ""})
        if errand.error or not errand.exchange:
            return Answer(url, Symptom.FAILING, describe(errand.error) if errand.error else "")
        headers, converted = errand.exchange.headers, None
        if errand.status in WHOLE_PAGE:
            page = PageItem(url=url, status=errand.status, headers=headers, body=errand.body)
            page.fill(await crawl.converter.convert_async(page.source()))
            converted = Converted.of(page)
        return answer_of(url, record, errand.status, headers, converted, crawl.discovery.admits)

    async def leads_back(self, visit: Visit, target: str) -> bool:
        url: str | None = target
        for _ in range(_LONGEST_DETOUR):
            if not url or url == visit.url or not self._may_request(visit, url):
                break
            location = (await self._request(visit, url, {})).location
            url = location and canonical_url(location, url)
        return url == visit.url

    def _may_request(self, visit: Visit, url: str) -> bool:
        robots = self._crawl.origins[visit.url].robots
        return origin_of(url) == origin_of(visit.url) and robots is not None and robots.allows(url)

    async def _request(self, visit: Visit, url: str, headers: dict[str, str]) -> Errand:
        given = {name: value for name, value in headers.items() if value}
        errand = await run_errand(self._crawl, visit, url, Kind.WITNESS, headers=given)
        errand.log(self._crawl.ledger)
        self._crawl.session.pending.counts.append(Count(WITNESS_REQUESTS, 1))
        return errand
