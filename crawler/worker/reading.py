"""Turns each answer into a verdict."""

import time
from http import HTTPStatus
from typing import TYPE_CHECKING

from crawler.frontier.contract import Fate
from crawler.outcomes import Outcome
from crawler.policy.freshness import History
from crawler.policy.scope import scheme_of
from crawler.protocols.errors import NoConnectionError, PrivateAddressError, TooLargeError, describe
from crawler.records import LISTINGS, Kind, PageRecord, content_key
from crawler.worker import verdicts
from crawler.worker.content import ContentJudge, Finding
from crawler.worker.visit import Exchange, Excluded, Redirect, Verdict, Visit
from indexlib.urls import canonical_url, resolve_url
from pipelines.items import PageItem

if TYPE_CHECKING:
    from crawler.worker.crawl import Crawl

_GONE = (HTTPStatus.NOT_FOUND, HTTPStatus.GONE)
_SELF_REDIRECTS = 2
_LONGEST_VALIDATOR = 256


class Reader:
    def __init__(self, crawl: "Crawl") -> None:
        self._crawl = crawl
        self._options = crawl.options
        self._content = ContentJudge(crawl)

    def conditions(self, visit: Visit) -> dict[str, str]:
        """The headers that let a server answer 304."""
        record = visit.record
        if record is None or visit.note.afresh or self._crawl.is_walk:
            return {}
        asked = {"If-None-Match": record.etag, "If-Modified-Since": record.last_modified}
        return {name: value for name, value in asked.items() if value}

    async def read(self, visit: Visit, exchange: Exchange, body: bytes) -> Verdict:
        status = exchange.status or 0
        if 200 <= status < 300:
            return await self._read_page(visit, exchange, body)
        if status == HTTPStatus.NOT_MODIFIED and visit.record:
            history = visit.record.history.visited(time.time(), changed=False)
            return Verdict(Outcome.UNCHANGED, record=visit.record._replace(history=history))
        if 300 <= status < 400 and "location" in exchange.headers:
            return self._redirect(visit, exchange.headers["location"].partition("\n")[0])
        detail = f"HTTP {status}"
        if status in _GONE:
            return verdicts.gone(visit, Outcome.NOT_FOUND, detail)
        if status in self._options.retry_statuses:
            return verdicts.retry(visit, detail, self._options)
        if status >= 500 or status == HTTPStatus.TOO_MANY_REQUESTS:
            return verdicts.outage(visit, Outcome.FAILED, detail, self._options)
        if status == HTTPStatus.UNAUTHORIZED:
            detail += "; give a login in HOST_CREDENTIALS"
        return verdicts.refusal(visit, Outcome.REFUSED, detail, self._options)

    def read_error(self, visit: Visit, error: BaseException) -> Verdict:
        cause = self._crawl.origins[visit.url].error if isinstance(error, Excluded) else error
        if isinstance(cause, NoConnectionError) and self._crawl.discovery.try_plain_http(visit):
            return Verdict(Outcome.REDIRECTED, "https takes no connections, so http is tried")
        if isinstance(error, Excluded):
            return verdicts.exclusion(visit, error.outcome, error.detail, self._options)
        if isinstance(error, PrivateAddressError):
            return verdicts.exclusion(visit, Outcome.PRIVATE, str(error), self._options)
        if isinstance(error, TooLargeError):
            detail = f"{error} (DOWNLOAD_MAXSIZE)"
            return verdicts.refusal(visit, Outcome.TOO_LARGE, detail, self._options)
        return verdicts.retry(visit, describe(error), self._options)

    async def _read_page(self, visit: Visit, exchange: Exchange, body: bytes) -> Verdict:
        page = PageItem(
            url=visit.url,
            status=exchange.status,
            headers=exchange.headers,
            body=body,
            depth=visit.note.depth,
            category=visit.note.category,
        )
        page.fill(await self._crawl.converter.convert_async(page.source()))
        if page.refresh_to and page.refresh_to != visit.url:
            verdict = self._redirect(visit, page.refresh_to)
        elif page.filetype in LISTINGS:
            verdict = self._listing(visit, page)
        elif visit.note.kind != Kind.PAGE:
            return verdicts.gone(visit, Outcome.NOT_FOUND, "it is no sitemap or feed")
        else:
            verdict = await self._document(visit, page)
        verdict.page = page
        return verdict

    async def _document(self, visit: Visit, page: PageItem) -> Verdict:
        content = content_key(
            title=page.title,
            text=page.text,
            body=page.body,
            noindex=page.noindex,
            canonical=page.canonical,
        )
        record = _record_after(visit, Kind.PAGE, content, page, is_page=True)
        if _is_unchanged(visit, content):
            return Verdict(Outcome.UNCHANGED, record=record)
        if visit.record and self._crawl.takedowns.hides(visit.url):
            return Verdict(Outcome.TAKEN_DOWN, record=visit.record._replace(history=record.history))
        finding = await self._content.examine(visit, page)
        if finding.is_soft_404:
            return verdicts.gone(visit, Outcome.SOFT_404)
        outcome = _outcome_of(page, finding)
        return Verdict(outcome, page.problem, record=record, row=page, is_barren=finding.is_barren)

    def _listing(self, visit: Visit, page: PageItem) -> Verdict:
        content = content_key(body=page.body)
        record = _record_after(visit, page.filetype, content, page)
        if _is_unchanged(visit, content):
            return Verdict(Outcome.UNCHANGED, record=record)
        detail = page.problem or f"a {page.filetype} of {len(page.listed):,} URLs"
        row = verdicts.tombstone(visit) if visit.record and visit.record.is_page else None
        return Verdict(Outcome.READ, detail, record=record, row=row)

    def _redirect(self, visit: Visit, location: str) -> Verdict:
        note = visit.note
        address = resolve_url(location.partition("#")[0], note.address or visit.url)
        target = address and canonical_url(address)
        if not address or not target or not self._may_lead(visit.url, target):
            detail = f"it redirects to {location[:200]}, which can't be followed"
            return verdicts.refusal(visit, Outcome.REFUSED, detail, self._options)
        if target == visit.url and note.attempt < _SELF_REDIRECTS:
            # It has set a cookie, or wants a session id in its address.
            again = note._replace(attempt=note.attempt + 1, address=address)
            return Verdict(Outcome.RETRIED, "it redirects to itself", Fate.REQUEUED, again)
        if target == visit.url or visit.url in note.via:
            return verdicts.refusal(visit, Outcome.LIMIT, "a redirect loop", self._options)
        if len(note.via) >= self._options.max_redirects:
            return verdicts.refusal(visit, Outcome.LIMIT, "too many redirects", self._options)
        content = content_key(redirect_to=target)
        verdict = Verdict(Outcome.REDIRECTED, redirect=Redirect(target, address))
        if note.kind != Kind.PROBE:
            verdict.record = _record_after(visit, note.kind, content)
        if note.kind == Kind.PAGE and not _is_unchanged(visit, content):
            verdict.row = verdicts.tombstone(visit, redirect_to=target)
        return verdict

    def _may_lead(self, url: str, target: str) -> bool:
        """Nothing but a local file leads to a local file."""
        scheme = scheme_of(target)
        return scheme in self._options.schemes and (scheme != "file" or scheme_of(url) == "file")


def _is_unchanged(visit: Visit, content: int) -> bool:
    return visit.record is not None and visit.record.content == content and not visit.note.afresh


def _outcome_of(page: PageItem, finding: Finding) -> Outcome:
    if page.noindex and not page.problem:
        return Outcome.NOINDEX
    return Outcome.DUPLICATE if finding.is_copy else Outcome.STORED


def _record_after(
    visit: Visit, kind: str, content: int, page: PageItem | None = None, *, is_page: bool = False
) -> PageRecord:
    before, now = visit.record, time.time()
    if before is None:
        history = History.first(now, is_source=kind in LISTINGS)
    else:
        history = before.history.visited(now, changed=before.content != content)
    headers = page.headers if page else {}
    etag, modified = (_validator(headers.get(name, "")) for name in ("etag", "last-modified"))
    if modified == headers.get("date"):
        modified = None  # an edit within the same second would go unnoticed for good
    note = visit.note
    return PageRecord(history, note.depth, note.category, kind, content, etag, modified, is_page)


def _validator(value: str) -> str | None:
    return value if 0 < len(value) <= _LONGEST_VALIDATOR and value.isprintable() else None
