"""Requests that a visit makes on the side, in its host's turn: robots.txt, probes and witnesses."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from scrapy import Request
from scrapy.http.request import NO_CALLBACK

from crawler.outcomes import Outcome
from crawler.protocols.errors import describe
from crawler.records import Kind, Note
from crawler.worker.ledger import Ledger
from crawler.worker.visit import Exchange, NotOurTurn, Trip, Verdict, Visit

if TYPE_CHECKING:
    from crawler.worker.crawl import Crawl


_NO_ANSWER_YET = (202, 206, 429)


@dataclass(slots=True)
class Errand:
    url: str
    kind: Kind
    exchange: Exchange | None = None
    status: int = 0
    body: bytes = b""
    error: Exception | None = None

    @property
    def is_outage(self) -> bool:
        return self.error is not None or self.status >= 500 or self.status in _NO_ANSWER_YET

    @property
    def location(self) -> str | None:
        is_redirect = self.exchange is not None and 300 <= self.status < 400
        return self.exchange.headers.get("location") if self.exchange and is_redirect else None

    def log(self, ledger: Ledger, attempt: int = 0, outcome: Outcome | None = None) -> None:
        verdict = Verdict(outcome or self._outcome(), describe(self.error) if self.error else None)
        # Where nothing was sent, the URL that the errand was for tells why.
        if self.exchange is not None:
            ledger.log(self.url, Note(kind=self.kind, attempt=attempt), self.exchange, verdict)

    def _outcome(self) -> Outcome:
        if self.is_outage:
            return Outcome.FAILED
        if self.status >= 400:
            return Outcome.NOT_FOUND if self.status in (404, 410) else Outcome.REFUSED
        return Outcome.REDIRECTED if self.location else Outcome.READ


async def run_errand(
    crawl: "Crawl",
    visit: Visit,
    url: str,
    kind: Kind,
    max_bytes: int | None = None,
    headers: dict[str, str] | None = None,
) -> Errand:
    """Fetch `url`, or its first `max_bytes`. Only NotOurTurn is raised."""
    trip = Trip(visit, is_errand=True)
    meta = trip.meta()
    if max_bytes:
        meta |= {"download_maxsize": max_bytes, "download_truncate": True}
    request = Request(url, NO_CALLBACK, headers=headers, meta=meta)
    try:
        response = await crawl.crawler.engine.download_async(request)
    except NotOurTurn:
        raise
    except Exception as error:  # whatever a protocol module or a middleware may raise
        return Errand(url, kind, trip.exchange, error=error)
    return Errand(url, kind, trip.exchange, response.status, response.body)
