"""A visit, the requests that it makes, and how it ends."""

import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

from scrapy import Request
from scrapy.exceptions import IgnoreRequest
from scrapy.http import Response

from crawler.frontier.contract import Fate, Lease
from crawler.frontier.records import LISTINGS, PageRecord, UrlMeta
from crawler.outcomes import Outcome
from crawler.policy.freshness import History
from crawler.protocols.identity import Identity
from indexlib.sources.model import Source
from indexlib.sources.ownership import Ownership
from indexlib.urls import canonical_url, site_of
from pipelines.items import PageItem

DOWNLOAD_KEY = "freshdex_download"

_LONGEST_VALIDATOR = 256


@dataclass(slots=True, eq=False)
class Visit:
    """One attempt at a URL, from taking its lease to acknowledging it."""

    lease: Lease
    url: str
    meta: UrlMeta
    record: PageRecord | None  # None until the URL has been answered once
    epoch: int = 0  # of the frontier client, when the lease was taken
    is_alone: bool = False  # a suspected poison URL, tried while nothing else is in flight
    owner: Ownership | None = None  # None if it belongs to no source any more
    is_private: bool = False  # its request carried a credential
    refusal: str | None = None  # what its scripts weren't given, which may explain a soft 404

    @classmethod
    def of(cls, lease: Lease, epoch: int) -> Self:
        record = PageRecord.decode(lease.record) if lease.record else None
        return cls(lease, lease.task.url, UrlMeta.decode(lease.task.note), record, epoch)

    @property
    def source(self) -> Source | None:
        return self.owner.source if self.owner else None

    def new_row(self, url: str, **fields: Any) -> PageItem:
        """A row for the corpus, which says where in the crawl the URL belongs."""
        source, seed = self.owner or (None, None)
        return PageItem(
            url=url,
            depth=self.meta.depth,
            category=(source and source.category) or None,
            source=source.name if source else None,
            seed=seed,
            is_private=self.is_private,
            **fields,
        )

    @property
    def has_changed_privacy(self) -> bool:
        """Whether a stored page is now fetched with credentials, or no longer."""
        is_web_page = self.record and self.record.is_page and not self.url.startswith("file:")
        return bool(is_web_page and self.record and self.record.is_private != self.is_private)

    def is_unchanged(self, content: int) -> bool:
        """Whether the corpus has this content for the URL already."""
        is_same = self.record is not None and self.record.content == content
        return is_same and not self.meta.afresh and not self.has_changed_privacy

    def record_after(
        self, kind: str, content: int, headers: Mapping[str, str], *, is_result: bool = True
    ) -> PageRecord:
        """The URL's new record, given that it has answered with this content."""
        before, now = self.record, time.time()
        if before is None:
            history = History.first(now, is_source=kind in LISTINGS)
        else:
            changed = before.content != content
            history = before.history_after(now, changed=changed, is_result=is_result)
        etag, modified = (_validator(headers.get(name, "")) for name in ("etag", "last-modified"))
        if modified == headers.get("date"):
            modified = None  # an edit within the same second would go unnoticed for good
        return PageRecord(
            history, self.meta.depth, self.meta.found_by, kind, content, etag, modified
        )

    def tombstone(self, redirect_to: str | None = None) -> PageItem:
        """The row that removes the URL's page from the corpus."""
        url = (self.record and self.record.row_url) or self.url
        return self.new_row(url, deleted=True, redirect_to=redirect_to)

    def retry(self, detail: str, **changes: Any) -> "VisitResult":
        """The result that queues the URL for another attempt, with these changes to its meta."""
        meta = self.meta._replace(attempt=self.meta.attempt + 1, **changes)
        return VisitResult(Outcome.RETRIED, detail, Fate.REQUEUED, meta)


def _validator(value: str) -> str | None:
    return value if 0 < len(value) <= _LONGEST_VALIDATOR and value.isprintable() else None


@dataclass(slots=True, eq=False)
class Download:
    """One request of a visit, with the response or the error that the middlewares passed on."""

    visit: Visit
    request: Request  # the latest, if a middleware has replaced it
    is_side_request: bool = False  # for robots.txt, a probe or a witness
    replacements: int = 0
    seconds: float | None = None  # None if nothing was sent
    response: Response | None = None
    headers: Mapping[str, str] = field(default_factory=dict)
    error: Exception | None = None
    sent_as: Identity | None = None  # for a login's own requests, which choose their identity
    is_for_browser: bool = False  # so it may go to another host than the visit's
    is_abandoned: Callable[[], bool] | None = None  # asked while it waits for its turn

    def close(self) -> None:
        """Part it from its request. Their cycle would keep the body until the next collection."""
        self.request.meta.pop(DOWNLOAD_KEY, None)

    @property
    def site(self) -> str | None:
        """The host whose politeness holds for it, if that need not be the visit's."""
        return site_of(self.request.url) if self.is_for_browser else None

    @property
    def status(self) -> int:
        """0 if there is no response."""
        return self.response.status if self.response else 0

    @property
    def body(self) -> bytes:
        return self.response.body if self.response else b""

    @property
    def location(self) -> str | None:
        """Where the response redirects to, as the server spelt it."""
        is_redirect = 300 <= self.status < 400 and self.status != 304
        location = self.headers.get("location") if is_redirect else None
        return location and location.partition("\n")[0]

    def page_url(self, requested: str) -> str:
        """The URL of the page that came. A middleware may have made it another than `requested`."""
        if self.response is None or self.response.url in (requested, self.visit.meta.address):
            return requested
        return canonical_url(self.response.url) or requested

    @property
    def has_failed(self) -> bool:
        """Whether it got no final answer: none at all, a server's error, or a promise of one."""
        return self.error is not None or self.status >= 500 or self.status in (202, 206, 429)


def download_of(request: Request | None) -> Download | None:
    """None for a request that belongs to no visit, such as an extension's own."""
    return request.meta.get(DOWNLOAD_KEY) if request else None


class Redirect(NamedTuple):
    target: str  # canonical
    address: str  # as the server spelt it
    is_temporary: bool = False


@dataclass(slots=True)
class VisitResult:
    """How a visit ended: what to log, to store, to follow and to tell the frontier."""

    outcome: Outcome
    detail: str | None = None
    fate: Fate = Fate.FINISHED
    meta: UrlMeta | None = None  # replaces that of a URL that is requeued or parked
    record: PageRecord | None = None  # None keeps the earlier one
    page: PageItem | None = None  # what was read, whether or not it is to be stored
    should_store: bool = False  # send `page` through the item pipelines
    tombstone: PageItem | None = None
    is_barren: bool = False
    redirect: Redirect | None = None

    @property
    def rows(self) -> list[PageItem]:
        """What the visit adds to the corpus."""
        return [row for row in (self.tombstone, self.should_store and self.page) if row]

    @classmethod
    def of_bug(cls, error: BaseException | None) -> Self:
        """A component raised on this page. The URL is parked for the next run."""
        return cls(Outcome.FAILED, f"{type(error).__name__}: {error}", Fate.PARKED)


class Skip(IgnoreRequest):
    """The fetch policy forbids the request, for now or for good."""

    def __init__(self, outcome: Outcome, detail: str | None = None) -> None:
        super().__init__(detail)
        self.outcome = outcome
        self.detail = detail


class Requeue(IgnoreRequest):
    """The worker is stopping, or may have lost the lease. The URL is queued again as it is."""
