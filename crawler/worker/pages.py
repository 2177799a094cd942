"""Converts a page, and decides from its last record whether the corpus needs a new row."""

import asyncio
import time
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, NamedTuple

from crawler.config.options import Options
from crawler.frontier.records import LISTINGS, Kind, PageRecord
from crawler.outcomes import MIRRORS, Outcome
from crawler.worker import failures
from crawler.worker.content import ContentJudge, Finding
from crawler.worker.redirects import read_redirect
from crawler.worker.visit import Download, Visit, VisitResult
from indexlib.corpus.change_times import change_time
from indexlib.corpus.reader import latest_record
from indexlib.interchange.headers import parse_headers
from indexlib.sources.model import Source
from indexlib.takedowns.log import Takedowns
from indexlib.urls import canonical_url
from pipelines.batching import wait_for_batch
from pipelines.change import content_key, conversion_key
from pipelines.convert.converter import Converter
from pipelines.document import Selectors
from pipelines.items import PageItem

_ROBOTS_TAG = "x-robots-tag"


class Converted(NamedTuple):
    """A page, its corpus row, and that row's `pipelines.change.content_key`."""

    page: PageItem
    row: dict[str, Any]
    content: int


def selectors_of(source: Source | None, options: Options) -> Selectors:
    content, boilerplate = options.selectors
    if source is None:
        return options.selectors
    return Selectors(source.content_selector or content, source.boilerplate_selector or boilerplate)


async def convert(converter: Converter, page: PageItem) -> Converted:
    page.fill(await converter.convert_async(page.raw()))
    await wait_for_batch()
    row = page.row()
    content = content_key(row)
    await wait_for_batch()
    return Converted(page, row, content)


async def convert_side_request(
    converter: Converter, selectors: Selectors | None, download: Download
) -> Converted:
    """For a witness or a probe, whose page is not stored."""
    url = canonical_url(download.request.url)
    page = PageItem(url=url, headers=download.headers, body=download.body, selectors=selectors)
    return await convert(converter, page)


@dataclass
class PageReader:
    options: Options
    converter: Converter
    content: ContentJudge
    takedowns: Takedowns

    async def convert(
        self, visit: Visit, url: str, status: int, headers: Mapping[str, str], body: bytes
    ) -> Converted:
        """`url` is the visit's, unless a middleware has fetched another in its place."""
        meta = visit.meta
        if meta.robots_tag:
            headers = {**headers, _ROBOTS_TAG: meta.robots_tag}
        page = visit.new_row(url, status=status, headers=headers, body=body)
        page.selectors = selectors_of(visit.source, self.options)
        converted = await convert(self.converter, page)
        if page.refresh_to and not self.options.follows_meta_refresh:
            page.links = [link for link in page.links if link.target != page.refresh_to]
            page.refresh_to = None
        return converted

    async def read(self, visit: Visit, converted: Converted) -> VisitResult:
        page = converted.page
        if page.refresh_to and page.refresh_to != page.url:
            result = read_redirect(visit, page.refresh_to, self.options, is_temporary=False)
        elif page.filetype in LISTINGS:
            result = _read_listing(visit, page)
        elif visit.meta.kind != Kind.PAGE:
            return failures.gone(visit, Outcome.NOT_FOUND, "it is no sitemap or feed")
        else:
            result = await self._read_document(visit, converted)
        result.page = page
        return result

    async def read_not_modified(
        self, visit: Visit, record: PageRecord, headers: Mapping[str, str]
    ) -> VisitResult:
        tag = headers.get(_ROBOTS_TAG)
        if record.is_page and tag != record.robots_tag:
            return _fetch_again(visit, record, "its X-Robots-Tag may have changed", tag)
        if record.lacks_text:
            return await self._convert_again(visit, record, tag)
        is_result = record.kind in LISTINGS or (record.is_page and not record.is_noindex)
        history = record.history_after(time.time(), changed=False, is_result=is_result)
        return VisitResult(Outcome.UNCHANGED, record=record._replace(history=history, wall=None))

    async def _convert_again(
        self, visit: Visit, record: PageRecord, tag: str | None
    ) -> VisitResult:
        """Its conversion failed last time, perhaps only for want of time or memory."""
        url, columns = record.row_url or visit.url, ["body", "headers", "status"]
        row = await asyncio.to_thread(latest_record, self.options.data, url, columns)
        if row is None or row["body"] is None:
            return _fetch_again(visit, record, "its bytes are not in this data folder", tag)
        headers = parse_headers(row["headers"])
        return await self.read(
            visit, await self.convert(visit, url, row["status"], headers, row["body"])
        )

    async def _has_only_new_conversion(self, before: PageRecord, converted: Converted) -> bool:
        """Whether the stored bytes, converted in today's way, give what the page gives now.

        The page has not changed then, and a build brings its stored row up to date.
        """
        page, row, content = converted
        is_comparable = before.conversion == conversion_key(row)
        if is_comparable or before.content == content or not before.is_page or before.lacks_text:
            return False
        columns = ["body", "headers", "fetched_at", "selectors"]
        stored = await asyncio.to_thread(latest_record, self.options.data, page.url or "", columns)
        if (
            not stored
            or stored["body"] is None
            or stored["selectors"] not in (None, row["selectors"])
        ):
            return False
        earlier = PageItem(
            url=page.url,
            body=stored["body"],
            headers=parse_headers(stored["headers"]),
            fetched_at=stored["fetched_at"],
            selectors=page.selectors,
        )
        return (await convert(self.converter, earlier)).content == content

    async def _unchanged_since(self, before: PageRecord, converted: Converted) -> datetime | None:
        """For a page that is stored again with the same content: when that was first seen."""
        page, row, content = converted
        is_same = before.content == content or (
            page.fingerprint is not None and page.fingerprint == before.fingerprint
        )
        if not (is_same or before.lacks_text or before.conversion != conversion_key(row)):
            return None
        columns = ["sequence", "fetched_at", "changed_at", "fingerprint"] + ["body"] * (not is_same)
        stored = await asyncio.to_thread(latest_record, self.options.data, page.url or "", columns)
        if not stored or stored["sequence"] < before.sequence:  # another machine has the row
            seen = before.history.changed_at or before.history.first_seen
            return datetime.fromtimestamp(seen, UTC) if is_same else None
        # The stored row may have been converted again since the frontier's record was made.
        is_same = is_same or stored["body"] == page.body
        is_same |= page.fingerprint is not None and page.fingerprint == stored["fingerprint"]
        return change_time(stored) if is_same else None

    async def _read_document(self, visit: Visit, converted: Converted) -> VisitResult:
        (page, row, content), before = converted, visit.record
        if page.was_interrupted and before and before.gist:
            return failures.failure(visit, Outcome.FAILED, page.problem, self.options)
        if before and await self._has_only_new_conversion(before, converted):
            before = visit.record = before._replace(content=content)
        record = visit.record_after(Kind.PAGE, content, page.headers, is_result=not page.noindex)
        record = record.showing(row, content, page.headers.get(_ROBOTS_TAG))
        record = record._replace(row_url=None if page.url == visit.url else page.url)
        is_moved = before is not None and before.is_page and before.row_url != record.row_url
        if visit.is_unchanged(content) and not is_moved:
            return VisitResult(Outcome.UNCHANGED, record=record)
        if before and self.takedowns.is_purged(visit.url):
            return VisitResult(Outcome.TAKEN_DOWN, record=before._replace(history=record.history))
        await wait_for_batch()
        finding = await self.content.examine(visit, page)
        if finding.is_soft_404:
            return failures.gone(visit, Outcome.SOFT_404, visit.refusal)
        if before and before.is_page and not is_moved:
            page.changed_at = await self._unchanged_since(before, converted)
        return VisitResult(
            _outcome_of(page, finding),
            MIRRORS + finding.mirror_of if finding.mirror_of else page.problem,
            record=record,
            should_store=True,
            tombstone=visit.tombstone(redirect_to=page.url) if is_moved else None,
            is_barren=finding.is_barren,
        )


def _read_listing(visit: Visit, page: PageItem) -> VisitResult:
    content = content_key({"body": page.body})
    record = visit.record_after(page.filetype, content, page.headers)
    if visit.is_unchanged(content):
        return VisitResult(Outcome.UNCHANGED, record=record)
    detail = page.problem or f"a {page.filetype} of {len(page.listed):,} URLs"
    tombstone = visit.tombstone() if visit.record and visit.record.is_page else None
    return VisitResult(Outcome.READ, detail, record=record, tombstone=tombstone)


def _fetch_again(visit: Visit, record: PageRecord, reason: str, tag: str | None) -> VisitResult:
    """Ask once more, for the whole page."""
    result = visit.retry(reason, robots_tag=tag)
    result.record = record._replace(etag=None, last_modified=None)
    return result


def _outcome_of(page: PageItem, finding: Finding) -> Outcome:
    if page.noindex and not page.problem:
        return Outcome.NOINDEX
    return Outcome.DUPLICATE if finding.is_copy else Outcome.STORED
