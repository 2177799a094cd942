"""Turning WARC 1.1 records into documents, tombstones and revisits."""

import base64
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import datetime
from io import BufferedReader
from urllib.parse import unquote

from indexlib.interchange.content_encoding import ContentEncodingError
from indexlib.interchange.dates import read_date
from indexlib.interchange.entries import (
    MAX_RECORD_BYTES,
    Entry,
    Record,
    Rejected,
    Remark,
    Revisit,
    Skipped,
)
from indexlib.interchange.http_messages import ArchivedResponse, content_of, parse_response
from indexlib.interchange.warc import NO_URL
from indexlib.interchange.warc_records import (
    ContinuationJoiner,
    WarcRecord,
    read_records,
    too_large,
)
from indexlib.urls import canonical_url

_REDIRECTS = (301, 302, 303, 307, 308)
_GONE = (404, 410)
_NOT_MODIFIED = 304
_PARTIAL = 206
_FIRST_RANGE = re.compile(r"bytes[ =]0-(\d{1,19})/(\d{1,19}|\*)", re.I)


class WarcReader:
    """Reads all WARC files of one import, since a record may continue in another file."""

    def __init__(self) -> None:
        self._joiner = ContinuationJoiner()

    def read(self, stream: BufferedReader, name: str) -> Iterator[Entry]:
        for segment in read_records(stream, name):
            whole = self._joiner.join(segment) if isinstance(segment, WarcRecord) else segment
            if entry := _entry(whole) if isinstance(whole, WarcRecord) else whole:
                yield entry

    def finish(self) -> Iterator[Entry]:
        """Call after the last file. Yields a rejection for each record that lacks a part."""
        return self._joiner.unfinished()


def _entry(warc: WarcRecord) -> Entry | None:
    address = warc.fields.get("warc-target-uri", "")
    if address.startswith(("metadata:", "dns:", "urn:")) and NO_URL not in address:
        return None  # the archiver's own notes
    record = _identified(warc.fields, address)
    if record.id is None and record.url is None:
        return Rejected(warc.place, f"{address[:100]!r} isn't a URL")
    kind = warc.fields["warc-type"]
    if kind in ("response", "revisit") and address.lower().startswith(("http:", "https:")):
        response = parse_response(warc.block)
        if record.url and record.url.split("/", 3)[3:] == ["robots.txt"]:
            return Skipped("robots.txt files")
        if kind == "revisit" and not response.status:
            return _revisit(warc, record)
        return _of_response(warc, record, response)
    if kind == "revisit":
        return _revisit(warc, record)
    record.headers["content-type"] = warc.fields.get("content-type", "")
    return _with_body(warc, record, warc.block)


def _identified(fields: Mapping[str, str], address: str) -> Record:
    def own(name: str) -> str:
        return unquote(fields.get(f"freshdex-{name}", ""))

    return Record(
        id=own("id") or None,
        url=None if address.startswith(NO_URL) else canonical_url(address),
        title=own("title"),
        category=own("category") or None,
        fetched_at=_date(fields.get("warc-date")),
        warc_names=[*filter(None, (fields.get("warc-record-id"), _digest(fields)))],
    )


def _of_response(warc: WarcRecord, record: Record, response: ArchivedResponse) -> Entry:
    record.status = status = response.status
    record.headers = response.headers
    if status in _REDIRECTS:
        record.redirect_to = canonical_url(record.headers.get("location", ""), record.url)
    if status in _GONE or record.redirect_to not in (None, record.url):
        record.deleted = True
        return record
    first_range = _FIRST_RANGE.match(record.headers.get("content-range", ""))
    if status not in (200, 203, _NOT_MODIFIED) and not (status == _PARTIAL and first_range):
        return Skipped(f"answers with status {status}", record.warc_names)
    if status == _NOT_MODIFIED or warc.fields["warc-type"] == "revisit":
        return _revisit(warc, record)
    if status == _PARTIAL and first_range:
        record.status = 200
        if str(int(first_range[1]) + 1) != first_range[2]:
            record.truncation = Remark(warc.place, "it is a partial answer, truncated by a range")
    return _with_content(warc, record, response)


def _with_content(warc: WarcRecord, record: Record, response: ArchivedResponse) -> Entry:
    try:
        content = content_of(response)
    except ContentEncodingError as error:
        return Rejected(warc.place, str(error))
    if len(content.body) > MAX_RECORD_BYTES:
        return too_large(warc.place)
    if not content.is_whole and not record.truncation:
        if not response.payload:  # as in the answer to a HEAD request
            return Remark(warc.place, "it has headers but no body, and is left out")
        record.truncation = Rejected(warc.place, "its body is cut short")
    return _with_body(warc, record, content.body)


def _with_body(warc: WarcRecord, record: Record, body: bytes) -> Entry:
    if (reason := warc.fields.get("warc-truncated")) is not None:
        record.truncation = Remark(warc.place, f"the archive truncated it ({reason[:40]})")
    if record.truncation and not body:
        return record.truncation
    if rules := unquote(warc.fields.get("freshdex-robots", "")):
        stated = record.headers.get("x-robots-tag", "").splitlines()
        record.headers["x-robots-tag"] = "\n".join(dict.fromkeys([*stated, rules]))
    record.body = body
    return record


def _revisit(warc: WarcRecord, record: Record) -> Revisit:
    fields = warc.fields
    # The digest of such a record is that of an empty answer, and not of the page.
    is_unmodified = record.status == _NOT_MODIFIED or "not-modified" in fields.get(
        "warc-profile", ""
    )
    if is_unmodified:
        record.warc_names = [*filter(None, [fields.get("warc-record-id")])]
    address = fields.get("warc-refers-to-target-uri", "").strip("<>")
    return Revisit(
        place=warc.place,
        record=record,
        original_id=fields.get("warc-refers-to"),
        original_url=canonical_url(address) if address else record.url,
        original_date=_date(fields.get("warc-refers-to-date")),
        digest=None if is_unmodified else _digest(fields),
        is_required=fields["warc-type"] == "revisit",
    )


def _digest(fields: Mapping[str, str]) -> str | None:
    """The payload's digest as `algorithm:hex`, though most archivers write it in base 32."""
    algorithm, _, value = fields.get("warc-payload-digest", "").lower().partition(":")
    if not re.fullmatch(r"[\da-f]*", value):
        with suppress(ValueError):
            value = value.rstrip("=")
            value = base64.b32decode(value + "=" * (-len(value) % 8), casefold=True).hex()
    return f"{algorithm.replace('-', '')}:{value}" if value else None


def _date(text: str | None) -> datetime | None:
    try:
        return read_date(text)
    except ValueError:
        return None
