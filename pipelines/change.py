"""Whether a page has changed between two fetches.

Everything that is stored and indexed counts, except what a server makes anew for each request:
see `pipelines.clocks`.
"""

import re
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any

import xxhash

from indexlib.corpus.schema import link_tuples, section_tuples
from indexlib.kernels._native import without_link_targets
from indexlib.sketches import fingerprint
from pipelines.clocks import FetchTime
from pipelines.convert.page_dates import parse_date

Row = Mapping[str, Any]

_COMPARED_AS_THEY_ARE = ("noindex", "noarchive", "canonical", "lang", "filetype", "contains")
CONTENT_COLUMNS = (
    *("deleted", "redirect_to", "fetched_at", "headers", "problem", "body"),
    *("title", "description", "text", "headings", "emphasis", "links", "date"),
    *("markdown", "sections"),
    *("advert_links", "max_snippet", "nosnippet", "unavailable_after"),
    *_COMPARED_AS_THEY_ARE,
)
"""The corpus columns that `content_key` reads."""

_DATE_HEADER = re.compile(r"^(date|last-modified): (.*)", re.M)
_TOKEN_PARAMETER = re.compile(
    r"([?&][\w.-]*(?:csrf|xsrf|nonce|sesskey|authenticity_token|verificationtoken)[\w.-]*"
    r"|[?&]_?token(?==[\w%.-]{16}))=[^&]*",
    re.I,
)
_LAYOUT = re.compile(rb"^[ \t>#+-]+|[|`*]+", re.M)
_UNIX_TIME_PARAMETER = re.compile(r"=(\d{10})(?:\d{3}|\.\d+)?(?=&|$)")


def content_key(row: Row) -> int:
    """A hash that is equal for two fetches of a URL that need only one row in the corpus.

    `row` is `PageItem.row()` or a stored row. A missing column counts as empty. Pages without
    text are compared by their bytes, and by whether their conversion had a problem.
    """
    if row.get("deleted") or row.get("redirect_to"):
        return _hash("tombstone", row.get("redirect_to") or "")
    headers = dict(_DATE_HEADER.findall(row.get("headers") or ""))
    fetch_time = FetchTime(row.get("fetched_at"), parse_date(headers.get("date")))
    text = row.get("text") or ""
    wording = "\n".join((row.get("title") or "", row.get("description") or "", text))
    wording, readings = fetch_time.without_readings(wording)
    until = row.get("unavailable_after")
    return _hash(
        wording,
        "" if text else xxhash.xxh3_64_hexdigest(row.get("body") or b""),
        _joined_without(row.get("headings") or (), readings),
        _joined_without(row.get("emphasis") or (), readings),
        _joined_without(row.get("nosnippet") or (), readings),
        str([row.get("max_snippet"), until and until.timestamp()]),
        _structure(row, has_readings=bool(readings)),
        *_links(row, fetch_time, readings),
        _date(row.get("date"), parse_date(headers.get("last-modified")), fetch_time),
        str([bool(row.get("problem")), *(row.get(name) or None for name in _COMPARED_AS_THEY_ARE)]),
    )


def conversion_key(row: Row) -> int:
    """A short hash of a row's converter and selectors, on which its `content_key` depends."""
    return _hash(row.get("converter") or "", *row.get("selectors") or ()) % 100_000


def was_edited(row: Row) -> bool:
    """Whether the title or the text changed after conversion, which computes the fingerprint."""
    if row["fingerprint"] is None:
        return False
    return bool(row["fingerprint"] != fingerprint(row["title"] or "", row["text"] or ""))


def _encoded(text: str) -> bytes:
    return text.encode(errors="replace")


def _hash(*parts: str | bytes) -> int:
    encoded = [part if isinstance(part, bytes) else _encoded(part) for part in parts]
    return xxhash.xxh3_64_intdigest(b"\0".join(encoded))


def _joined_without(phrases: Sequence[str], readings: Sequence[str]) -> str:
    """Phrases of the text, such as its headings, without the readings that the text has."""
    for reading in readings:
        phrases = ["" if each in reading else each.replace(reading, "") for each in phrases]
    return "\n".join(phrases)


def _structure(row: Row, *, has_readings: bool) -> bytes:
    """What only the Markdown and the outline show, such as indentation and ids.

    Targets are left to `_links`. Marks may lie within a clock's reading, so where the text has one,
    only the marks and the indentation are compared.
    """
    markdown = without_link_targets(_encoded(row.get("markdown") or ""))
    lines = _LAYOUT.findall(markdown) if has_readings else [markdown]
    if anchors := [each.anchor or "" for each in section_tuples(row.get("sections") or ())]:
        lines.append(_encoded("\n".join(anchors)))
    return b"\n".join(lines)


def _links(row: Row, fetch_time: FetchTime, readings: Sequence[str]) -> tuple[str, ...]:
    """The links' targets, texts and nofollow flags, each as one string, less adverts."""
    links = link_tuples(row.get("links") or ())
    if adverts := set(row.get("advert_links") or ()):
        links = [link for link in links if link[0] not in adverts]
    if not links:
        return ()
    targets, texts, flags = zip(*links, strict=True)
    wording = _joined_without([text or "" for text in texts], readings)
    return (
        "\n".join([_without_tokens(url, fetch_time) if "?" in url else url for url in targets]),
        fetch_time.without_readings(wording)[0],
        bytes(map(bool, flags)).hex(),
    )


def _without_tokens(url: str, fetch_time: FetchTime) -> str:
    """The URL without the values of CSRF tokens, and of parameters that hold the present time."""
    url = _TOKEN_PARAMETER.sub(r"\1", url)
    return _UNIX_TIME_PARAMETER.sub(
        lambda value: "" if fetch_time.is_now(int(value[1])) else value[0], url
    )


def _date(date: datetime | None, last_modified: datetime | None, fetch_time: FetchTime) -> str:
    if date is None:
        return ""
    if date != last_modified:
        return "now" if fetch_time.is_now(date.timestamp()) else str(date.timestamp())
    # Last-Modified also moves when a cache expires, or a site is rebuilt overnight.
    return "now" if fetch_time.is_recent(date.timestamp()) else str(date.date())
