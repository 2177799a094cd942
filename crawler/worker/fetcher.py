"""Sends a visit's requests through Scrapy's downloader middlewares."""

from collections.abc import Awaitable, Callable, Mapping
from functools import partial

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import IgnoreRequest
from scrapy.http.request import NO_CALLBACK

from crawler import signals as cheap_signals
from crawler.frontier.definition import Definition
from crawler.policy.addresses import Zone
from crawler.protocols.context import CONTEXT_KEY, RequestContext
from crawler.protocols.identity import Identity
from crawler.worker.frontier_client import FrontierClient
from crawler.worker.throttle import Throttle
from crawler.worker.visit import DOWNLOAD_KEY, Download, Requeue, Visit
from pipelines.stages import response_headers


class Fetcher:
    """Its methods raise only Requeue. Any other error is left in the Download."""

    def __init__(
        self,
        crawler: Crawler,
        definition: Definition,
        client: FrontierClient,
        throttle: Throttle,
        *,
        for_browser: bool = False,
    ) -> None:
        self._crawler = crawler
        self._definition = definition
        self._client = client
        self._throttle = throttle
        self._for_browser = for_browser
        # Given each download, which it may send again after logging in.
        self.recover: Callable[[Download], Awaitable[None]] | None = None

    async def fetch_page(self, visit: Visit) -> Download:
        """Request the visit's URL, on condition that it has changed since its last record."""
        request = Request(visit.meta.address or visit.url, headers=conditions_of(visit))
        download = self._prepare(visit, request, is_side_request=False)
        await self.send(download)
        return download

    async def side_request(
        self,
        visit: Visit,
        url: str,
        headers: Mapping[str, str] | None = None,
        *,
        first_bytes: int = 0,
    ) -> Download:
        """Request another URL in the visit's turn at its host, or only its `first_bytes`."""
        meta = {"download_maxsize": first_bytes} if first_bytes else {}
        request = Request(url, NO_CALLBACK, headers=headers, meta=meta)
        download = self._prepare(visit, request, is_side_request=True)
        request.meta[CONTEXT_KEY].may_truncate = bool(first_bytes)
        await self.send(download)
        return download

    async def subrequest(
        self, visit: Visit, request: Request, is_abandoned: Callable[[], bool]
    ) -> Download:
        """Send a request that the visit's page has made in the browser."""
        download = self._prepare(visit, request, is_side_request=True)
        download.is_abandoned = is_abandoned
        await self.send_once(download)
        return download

    async def request_as(
        self, visit: Visit, request: Request, identity: Identity, login_url: str, first_bytes: int
    ) -> Download:
        """Send one of a login's requests. For the address check, `login_url` is a seed."""
        download = self._prepare(visit, request, is_side_request=True)
        download.sent_as, context = identity, request.meta[CONTEXT_KEY]
        request.meta["download_maxsize"], context.may_truncate = first_bytes, True
        context.seeds = [*context.seeds, login_url]
        await self.send_once(download)
        return download

    async def send(self, download: Download) -> None:
        await self.send_once(download)
        if self.recover:
            await self.recover(download)

    async def send_once(self, download: Download) -> None:
        download.response, download.headers, download.error = None, {}, None
        try:
            if not download.is_side_request:
                self._announce(download.request)
            response = await self._crawler.engine.download_async(download.request)
        except Requeue:
            raise
        except Exception as error:  # whatever a download handler or a middleware may raise
            download.error = error
        else:
            response.request = download.request
            download.response, download.headers = response, response_headers(response)

    def context_for_own_request(self, request: Request) -> RequestContext:
        """For a request that a user's component has made. Under scope=web it is no seed."""
        definition = self._definition
        seeds = [] if definition.scope.follows_any_link else [request.url]
        seeds += definition.provenance.seeds_of_site(request.url)
        return RequestContext(definition.provenance, seeds, self._first_zone)

    def _prepare(self, visit: Visit, request: Request, *, is_side_request: bool) -> Download:
        download = Download(visit, request, is_side_request, is_for_browser=self._for_browser)
        seeds = self._definition.seeds_behind(visit.url, visit.owner, is_page=not is_side_request)
        request.meta["verbatim_url"] = True
        request.meta[DOWNLOAD_KEY] = download
        request.meta[CONTEXT_KEY] = RequestContext(
            self._definition.provenance,
            [*seeds, visit.meta.seed] if visit.meta.seed else seeds,
            self._first_zone,
            # Connecting takes time, in which the process may be paused past its lease.
            before_send=partial(self._throttle.confirm_turn, visit),
        )
        return download

    def _announce(self, request: Request) -> None:
        signal = signals.request_scheduled
        for refusal in cheap_signals.send(self._crawler, signal, (IgnoreRequest,), request=request):
            raise refusal

    def _first_zone(self, host: str, zone: Zone) -> Zone:
        return self._definition.first_zone(host, zone, self._client.pending)


def conditions_of(visit: Visit) -> dict[str, str]:
    """The headers that let a server answer 304."""
    record = visit.record
    if record is None or visit.meta.afresh:
        return {}
    asked = {"If-None-Match": record.etag, "If-Modified-Since": record.last_modified}
    return {name: value for name, value in asked.items() if value}
