"""Reads a response as an Answer, by comparing it with what the URL gave last time."""

from collections.abc import Callable, Mapping
from http import HTTPStatus
from typing import Any, NamedTuple

import xxhash

from crawler.policy.gist import Gist
from crawler.policy.walls import Answer, Symptom, page_answer
from crawler.records import PageRecord, redirect_key
from indexlib.urls import canonical_url
from pipelines.change import content_key
from pipelines.items import PageItem

# Other 2xx answers are a promise, nothing at all, or a part of the page.
WHOLE_PAGE = (HTTPStatus.OK, HTTPStatus.NON_AUTHORITATIVE_INFORMATION)
MISSING = (HTTPStatus.NOT_FOUND, HTTPStatus.GONE)
DENIED = (
    HTTPStatus.UNAUTHORIZED,
    HTTPStatus.PAYMENT_REQUIRED,
    HTTPStatus.FORBIDDEN,
    HTTPStatus.UNAVAILABLE_FOR_LEGAL_REASONS,
)
_TEMPORARY = (HTTPStatus.FOUND, HTTPStatus.SEE_OTHER, HTTPStatus.TEMPORARY_REDIRECT)


class Converted(NamedTuple):
    """A fetched page, with its corpus row and that row's `pipelines.change.content_key`."""

    page: PageItem
    row: dict[str, Any]
    content: int

    @classmethod
    def of(cls, page: PageItem) -> "Converted":
        row = page.row()
        return cls(page, row, content_key(row))


def location_of(status: int, headers: Mapping[str, str]) -> str | None:
    """Where a response redirects to, as the server spelt it."""
    is_redirect = 300 <= status < 400 and status != HTTPStatus.NOT_MODIFIED
    return headers["location"].partition("\n")[0] if is_redirect and "location" in headers else None


def is_temporary(status: int) -> bool:
    return status in _TEMPORARY


def answer_of(
    url: str,
    record: PageRecord | None,
    status: int,
    headers: Mapping[str, str],
    converted: Converted | None,
    is_in_scope: Callable[[str], bool],
) -> Answer:
    if converted and converted.page.refresh_to in (None, url):
        return _of_page(url, record, converted, is_in_scope)
    if status == HTTPStatus.NOT_MODIFIED and record:
        return Answer(url, Symptom.NONE)
    location = converted.page.refresh_to if converted else location_of(status, headers)
    target = canonical_url(location, url) if location is not None else None
    if target and target != url:
        if record and record.content == redirect_key(target):
            return Answer(url, Symptom.NONE)
        return Answer(
            url,
            Symptom.REDIRECT,
            target=target,
            is_permanent=not is_temporary(status),
            stays_in_scope=is_in_scope(target),
        )
    if status in MISSING:
        return Answer(url, Symptom.MISSING, f"HTTP {status}")
    return Answer(url, Symptom.DENIED if status in DENIED else Symptom.FAILING, f"HTTP {status}")


def _of_page(
    url: str, record: PageRecord | None, converted: Converted, is_in_scope: Callable[[str], bool]
) -> Answer:
    page = converted.page
    if record and record.content == converted.content:
        return Answer(url, Symptom.NONE)
    before = Gist.decode(record.gist) if record and record.gist else None
    now = Gist.of(page.sketch) if before and page.sketch else None
    if before and now and now.is_light_edit_of(before):
        return Answer(url, Symptom.NONE)
    body = page.body or b""
    if not page.text and (page.filetype == "html" or not body.strip()):
        was_empty_too = record is not None and record.is_page and before is None and bool(body)
        return Answer(url, Symptom.NONE if was_empty_too else Symptom.EMPTY)
    return page_answer(
        url,
        page.title,
        page.text or xxhash.xxh3_64_hexdigest(body),
        body,
        keeps_title=bool(page.title and before and now and now.title == before.title),
        has_links=record is not None and any(is_in_scope(link.target) for link in page.links),
    )
