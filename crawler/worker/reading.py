"""Turns each answer into a verdict."""

import asyncio
import time
from collections.abc import Mapping
from http import HTTPStatus
from typing import TYPE_CHECKING

from crawler.frontier.contract import Fate
from crawler.outcomes import MIRRORS, Outcome
from crawler.policy.freshness import History
from crawler.policy.scope import scheme_of
from crawler.policy.walls import Answer, Symptom, leads_to_a_wall
from crawler.protocols.errors import NoConnectionError, PrivateAddressError, TooLargeError, describe
from crawler.records import LISTINGS, Kind, PageRecord, redirect_key
from crawler.worker import answers, verdicts
from crawler.worker.answers import Converted, answer_of
from crawler.worker.content import ContentJudge, Finding
from crawler.worker.outages import DetourError
from crawler.worker.visit import Exchange, Excluded, NotOurTurn, Redirect, Verdict, Visit
from indexlib.corpus.reader import latest_record
from indexlib.interchange.headers import parse_headers
from indexlib.urls import canonical_url, resolve_url
from pipelines.change import content_key
from pipelines.items import PageItem

if TYPE_CHECKING:
    from crawler.worker.crawl import Crawl

_SELF_REDIRECTS = 2
_LONGEST_VALIDATOR = 256
_ROBOTS_TAG = "x-robots-tag"
_LOGIN_ADVICE = "; give a login in HOST_CREDENTIALS"
_FAILURES = (Outcome.FAILED, Outcome.POSTPONED, Outcome.REFUSED, Outcome.LIMIT)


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
        status, headers, converted = exchange.status or 0, exchange.headers, None
        if status == HTTPStatus.NOT_MODIFIED and visit.record and self.conditions(visit):
            return await self._not_modified(visit, visit.record, headers)
        if status in answers.WHOLE_PAGE:
            converted = await self._convert(visit, status, headers, body)
        admits = self._crawl.discovery.admits
        answer = answer_of(visit.url, visit.record, status, headers, converted, admits)
        if answer.symptom is not Symptom.FAILING and (walled := await self._walled(visit, answer)):
            return walled
        if _is_sign_in_page(
            visit, answer, is_in_scope=admits(visit.url) if visit.note.via else True
        ):
            return verdicts.sign_in_page(visit, f"it asks to sign in{_LOGIN_ADVICE}", answer.key)
        if converted:
            verdict = await self._page(visit, converted)
        elif (location := answers.location_of(status, headers)) is not None:
            verdict = self._redirect(visit, location, answers.is_temporary(status))
        else:
            verdict = self._error_status(visit, status)
        return await self._naming_outage(visit, verdict)

    async def read_error(self, visit: Visit, error: BaseException) -> Verdict:
        cause = self._crawl.origins[visit.url].error if isinstance(error, Excluded) else error
        if isinstance(cause, NoConnectionError) and self._crawl.discovery.try_plain_http(visit):
            return Verdict(Outcome.REDIRECTED, "https takes no connections, so http is tried")
        if isinstance(error, Excluded):
            verdict = verdicts.exclusion(visit, error.outcome, error.detail, self._options)
        elif isinstance(error, PrivateAddressError):
            verdict = verdicts.exclusion(visit, Outcome.PRIVATE, str(error), self._options)
        elif isinstance(error, TooLargeError):
            detail = f"{error} (DOWNLOAD_MAXSIZE)"
            verdict = verdicts.refusal(visit, Outcome.TOO_LARGE, detail, self._options)
        else:
            verdict = verdicts.retry(visit, describe(error), self._options)
        try:
            return await self._naming_outage(visit, verdict)
        except NotOurTurn:
            return verdict

    async def _walled(
        self, visit: Visit, answer: Answer, *, can_ask: bool = True
    ) -> Verdict | None:
        """The verdict, if the answer is part of an outage."""
        if visit.note.kind != Kind.PAGE or self._crawl.is_walk:
            return None
        try:
            outage = await self._crawl.outages.check(visit, answer, can_ask=can_ask)
        except DetourError:
            again = visit.note._replace(attempt=visit.note.attempt + 1)
            return Verdict(Outcome.RETRIED, "its redirect leads back to it", Fate.REQUEUED, again)
        if outage is None:
            return None
        return verdicts.behind_wall(visit, outage.cause, answer.key, self._options)

    async def _naming_outage(self, visit: Visit, verdict: Verdict) -> Verdict:
        """A failure keeps the page in any case. This tells whether its whole site is failing."""
        record = verdict.record
        if verdict.outcome not in _FAILURES or not (record and record.is_page):
            return verdict
        answer = Answer(visit.url, Symptom.FAILING, verdict.detail or "")
        can_ask = verdict.outcome is not Outcome.POSTPONED
        return await self._walled(visit, answer, can_ask=can_ask) or verdict

    def _error_status(self, visit: Visit, status: int) -> Verdict:
        detail = f"HTTP {status}"
        if status in answers.MISSING:
            return verdicts.gone(visit, Outcome.NOT_FOUND, detail)
        if status < 300 or status == HTTPStatus.NOT_MODIFIED:
            return verdicts.retry(visit, f"{detail}, which is no whole page", self._options)
        if status in self._options.retry_statuses:
            return verdicts.retry(visit, detail, self._options)
        if status >= 500 or status == HTTPStatus.TOO_MANY_REQUESTS:
            return verdicts.outage(visit, Outcome.FAILED, detail, self._options)
        if status in answers.DENIED:
            advice = _LOGIN_ADVICE if status == HTTPStatus.UNAUTHORIZED else ""
            return verdicts.gone(visit, Outcome.REFUSED, detail + advice)
        return verdicts.refusal(visit, Outcome.REFUSED, detail, self._options)

    async def _not_modified(
        self, visit: Visit, record: PageRecord, headers: Mapping[str, str]
    ) -> Verdict:
        tag = headers.get(_ROBOTS_TAG)
        if record.is_page and tag != record.robots_tag:
            return _fetch_again(visit, "its X-Robots-Tag may have changed", tag)
        if record.lacks_text:
            return await self._convert_again(visit, tag)
        is_result = record.kind in LISTINGS or (record.is_page and not record.is_noindex)
        history = record.history_after(time.time(), changed=False, is_result=is_result)
        return Verdict(Outcome.UNCHANGED, record=record._replace(history=history, wall=None))

    async def _convert_again(self, visit: Visit, robots_tag: str | None) -> Verdict:
        """Its conversion failed last time, perhaps only for want of time or memory."""
        columns = ["body", "headers", "status"]
        row = await asyncio.to_thread(latest_record, self._options.data, visit.url, columns)
        if row is None or row["body"] is None:
            return _fetch_again(visit, "its bytes are not in this data folder", robots_tag)
        headers = parse_headers(row["headers"])
        return await self._page(
            visit, await self._convert(visit, row["status"], headers, row["body"])
        )

    async def _convert(
        self, visit: Visit, status: int, headers: Mapping[str, str], body: bytes
    ) -> Converted:
        note = visit.note
        page = PageItem(
            url=visit.url,
            status=status,
            headers={**headers, _ROBOTS_TAG: note.robots_tag} if note.robots_tag else headers,
            body=body,
            depth=note.depth,
            category=note.category,
        )
        page.fill(await self._crawl.converter.convert_async(page.source()))
        return Converted.of(page)

    async def _page(self, visit: Visit, converted: Converted) -> Verdict:
        page = converted.page
        if page.refresh_to and page.refresh_to != visit.url:
            verdict = self._redirect(visit, page.refresh_to, is_temporary=False)
        elif page.filetype in LISTINGS:
            verdict = self._listing(visit, page)
        elif visit.note.kind != Kind.PAGE:
            return verdicts.gone(visit, Outcome.NOT_FOUND, "it is no sitemap or feed")
        else:
            verdict = await self._document(visit, converted)
        verdict.page = page
        return verdict

    async def _document(self, visit: Visit, converted: Converted) -> Verdict:
        (page, row, content), before = converted, visit.record
        if page.was_interrupted and before and before.gist:
            return verdicts.outage(visit, Outcome.FAILED, page.problem, self._options)
        record = _record_after(visit, Kind.PAGE, content, page.headers, is_result=not page.noindex)
        record = record.showing(row, content, page.headers.get(_ROBOTS_TAG))
        if _is_unchanged(visit, content):
            return Verdict(Outcome.UNCHANGED, record=record)
        if before and self._crawl.takedowns.is_purged(visit.url):
            return Verdict(Outcome.TAKEN_DOWN, record=before._replace(history=record.history))
        finding = await self._content.examine(visit, page)
        if finding.is_soft_404:
            return verdicts.gone(visit, Outcome.SOFT_404)
        detail = MIRRORS + finding.mirror_of if finding.mirror_of else page.problem
        outcome = _outcome_of(page, finding)
        return Verdict(outcome, detail, record=record, row=page, is_barren=finding.is_barren)

    def _listing(self, visit: Visit, page: PageItem) -> Verdict:
        content = content_key({"body": page.body})
        record = _record_after(visit, page.filetype, content, page.headers)
        if _is_unchanged(visit, content):
            return Verdict(Outcome.UNCHANGED, record=record)
        detail = page.problem or f"a {page.filetype} of {len(page.listed):,} URLs"
        row = verdicts.tombstone(visit) if visit.record and visit.record.is_page else None
        return Verdict(Outcome.READ, detail, record=record, row=row)

    def _redirect(self, visit: Visit, location: str, is_temporary: bool) -> Verdict:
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
        content = redirect_key(target)
        verdict = Verdict(Outcome.REDIRECTED, redirect=Redirect(target, address, is_temporary))
        if note.seed == visit.url and not visit.record and leads_to_a_wall(visit.url, target):
            verdict.fate = Fate.PARKED  # the next run may have a login
            return verdict
        if note.kind != Kind.PROBE:
            verdict.record = _record_after(visit, note.kind, content, {}, is_result=False)
        if note.kind == Kind.PAGE and not _is_unchanged(visit, content):
            verdict.row = verdicts.tombstone(visit, redirect_to=target)
        return verdict

    def _may_lead(self, url: str, target: str) -> bool:
        """Nothing but a local file leads to a local file."""
        scheme = scheme_of(target)
        return scheme in self._options.schemes and (scheme != "file" or scheme_of(url) == "file")


def _fetch_again(visit: Visit, reason: str, robots_tag: str | None) -> Verdict:
    """Ask once more, for the whole page."""
    note = visit.note._replace(attempt=visit.note.attempt + 1, robots_tag=robots_tag)
    record = visit.record and visit.record._replace(etag=None, last_modified=None)
    return Verdict(Outcome.RETRIED, reason, Fate.REQUEUED, note, record)


def _is_sign_in_page(visit: Visit, answer: Answer, *, is_in_scope: bool) -> bool:
    """Whether the page is one that another URL was sent to for want of a login."""
    via, record = visit.note.via, visit.record
    if via and leads_to_a_wall(via[0], visit.url) and answer.symptom is Symptom.PAGE:
        return answer.has_password_field or (answer.reads_like_a_wall and not is_in_scope)
    return answer.has_password_field and record is not None and record.wall == answer.key


def _is_unchanged(visit: Visit, content: int) -> bool:
    return visit.record is not None and visit.record.content == content and not visit.note.afresh


def _outcome_of(page: PageItem, finding: Finding) -> Outcome:
    if page.noindex and not page.problem:
        return Outcome.NOINDEX
    return Outcome.DUPLICATE if finding.is_copy else Outcome.STORED


def _record_after(
    visit: Visit, kind: str, content: int, headers: Mapping[str, str], *, is_result: bool = True
) -> PageRecord:
    before, now = visit.record, time.time()
    if before is None:
        history = History.first(now, is_source=kind in LISTINGS)
    else:
        history = before.history_after(now, changed=before.content != content, is_result=is_result)
    etag, modified = (_validator(headers.get(name, "")) for name in ("etag", "last-modified"))
    if modified == headers.get("date"):
        modified = None  # an edit within the same second would go unnoticed for good
    return PageRecord(history, visit.note.depth, visit.note.category, kind, content, etag, modified)


def _validator(value: str) -> str | None:
    return value if 0 < len(value) <= _LONGEST_VALIDATOR and value.isprintable() else None
