"""WARC, through warcio. Ids, titles, categories and robots rules travel in headers of our own."""

import contextlib
import io
from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime
from http.client import responses
from typing import Any
from urllib.parse import quote, unquote

from warcio.archiveiterator import WARCIterator
from warcio.exceptions import ArchiveLoadFailed
from warcio.statusandheaders import StatusAndHeaders, StatusAndHeadersParserException
from warcio.warcwriter import BufferWARCWriter

from indexlib.errors import InputError
from indexlib.interchange.dates import read_date
from indexlib.interchange.headers import header_mapping, headers_of_stored_body
from indexlib.interchange.records import MAX_RECORD_BYTES, Entry, Record, Rejected, Skipped
from indexlib.text import restrictions
from indexlib.urls import canonical_url

COLUMNS = (
    *("id", "url", "has_own_id", "fetched_at", "status", "headers", "content_type"),
    *("category", "title", "text", "body", "noindex"),
    *restrictions.COLUMNS,
)

_NO_URL = "urn:freshdex:"
_REDIRECTS = (301, 302, 303, 307, 308)
_GONE = (404, 410)


def read(stream: io.BufferedReader, name: str) -> Iterator[Entry]:
    number = 0
    try:
        for number, entry in enumerate(WARCIterator(stream), 1):
            place = f"{name}, record {number}"
            found = _entry(entry, place) if entry.length is not None else None
            while entry.raw_stream.read(1 << 20):
                pass
            if entry.length is None or entry.raw_stream.limit > 0:
                raise InputError(f"{place}: the file ends in the middle of it. Get a whole copy.")
            if found:
                yield found
    except (ArchiveLoadFailed, StatusAndHeadersParserException, AttributeError) as error:
        raise InputError(
            f"{name}, record {number + 1}: this isn't a WARC record. `warcio check` may say more."
        ) from error


def write(documents: Iterable[Mapping[str, Any]], *, gzip: bool) -> Iterator[bytes]:
    """With `gzip`, each record is zipped alone, so that readers can seek to it."""
    writer = BufferWARCWriter(gzip=gzip, warc_version="1.1")
    writer.write_record(writer.create_warcinfo_record("", {"software": "freshdex"}))
    yield writer.get_contents()
    for document in documents:
        writer = BufferWARCWriter(gzip=gzip, warc_version="1.1")
        writer.write_record(_warc_record(writer, document))
        yield writer.get_contents()


def _entry(entry: Any, place: str) -> Entry | None:
    if entry.rec_type == "revisit":
        return Skipped("revisit records")
    address = entry.rec_headers.get_header("WARC-Target-URI") or ""
    is_of_the_tool = address.startswith(("metadata:", "dns:", "urn:")) and _NO_URL not in address
    if entry.rec_type not in ("response", "resource", "conversion") or is_of_the_tool:
        return None
    record = _identified(entry, address)
    if record.id is None and record.url is None:
        return Rejected(place, f"{address[:100]!r} isn't a URL")
    if entry.http_headers is None:
        record.headers = {"content-type": entry.content_type or ""}
    elif (other := _read_status(record, entry.http_headers)) is not None:
        return other
    if rules := unquote(entry.rec_headers.get_header("Freshdex-Robots") or ""):
        stated = record.headers.get("x-robots-tag", "").splitlines()
        record.headers["x-robots-tag"] = "\n".join(dict.fromkeys([*stated, rules]))
    record.body = entry.content_stream().read(MAX_RECORD_BYTES + 1)
    if len(record.body or b"") > MAX_RECORD_BYTES:
        return Rejected(place, f"it is larger than {MAX_RECORD_BYTES >> 20} MB")
    return record


def _identified(entry: Any, address: str) -> Record:
    def own(name: str) -> str:
        return unquote(entry.rec_headers.get_header(f"Freshdex-{name}") or "")

    record = Record(
        id=own("Id") or None,
        url=None if address.startswith(_NO_URL) else canonical_url(address),
        title=own("Title"),
        category=own("Category") or None,
    )
    with contextlib.suppress(ValueError):
        record.fetched_at = read_date(entry.rec_headers.get_header("WARC-Date"))
    return record


def _read_status(record: Record, http: Any) -> Entry | None:
    """Take over the status and headers. Gives what stands for the record, if it is no page."""
    code = http.get_statuscode()
    record.status = status = int(code) if code.isdecimal() and len(code) == 3 else 0
    record.headers = header_mapping(http.headers)
    if record.url and record.url.split("/", 3)[3:] == ["robots.txt"]:
        return Skipped("robots.txt files")
    if status in _REDIRECTS:
        record.redirect_to = canonical_url(record.headers.get("location", ""), record.url)
    if status in _GONE or record.redirect_to not in (None, record.url):
        record.deleted = True
        return record
    return None if status in (200, 203) else Skipped(f"answers with status {status}")


def _warc_record(writer: Any, document: Mapping[str, Any]) -> Any:
    fetched_at: datetime = document["fetched_at"]
    is_fetched = document["status"] is not None and document["body"] is not None
    own = {
        "Freshdex-Id": document["id"] if document["has_own_id"] else None,
        "Freshdex-Title": None if is_fetched else document["title"],
        "Freshdex-Category": document["category"],
        "Freshdex-Robots": restrictions.robots_header(
            document, with_markup=document["body"] is not None
        ),
    }
    warc_headers = {name: quote(value) for name, value in own.items() if value}
    warc_headers["WARC-Date"] = fetched_at.strftime("%Y-%m-%dT%H:%M:%S.%fZ")
    address = (document["url"] or _NO_URL + quote(document["id"])).replace(" ", "%20")
    body, content_type = document["body"], document["content_type"]
    if body is None:
        body, content_type = (document["text"] or "").encode(), "text/plain; charset=utf-8"
    common = {"payload": io.BytesIO(body), "length": len(body), "warc_headers_dict": warc_headers}
    if not is_fetched or not address.startswith(("http:", "https:")):
        return writer.create_warc_record(
            address, "resource", warc_content_type=content_type, **common
        )
    headers = [*headers_of_stored_body(document["headers"]), ("content-length", str(len(body)))]
    line = f"{document['status']} {responses.get(document['status'], '')}"
    http = StatusAndHeaders(line, headers, protocol="HTTP/1.1")
    return writer.create_warc_record(address, "response", http_headers=http, **common)
