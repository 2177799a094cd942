"""Writing WARC. Ids, titles, categories and robots rules travel in headers of our own."""

import io
from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime
from http.client import responses
from typing import Any
from urllib.parse import quote

from warcio.statusandheaders import StatusAndHeaders
from warcio.warcwriter import BufferWARCWriter

from indexlib.interchange.headers import headers_of_stored_body
from indexlib.text import restrictions

COLUMNS = (
    *("id", "url", "has_own_id", "fetched_at", "status", "headers", "content_type"),
    *("category", "title", "text", "body", "noindex"),
    *restrictions.COLUMNS,
)

NO_URL = "urn:freshdex:"  # followed by the id of a document that has no URL


def write(documents: Iterable[Mapping[str, Any]], *, gzip: bool) -> Iterator[bytes]:
    """With `gzip`, each record is zipped alone, so that readers can seek to it."""
    writer = BufferWARCWriter(gzip=gzip, warc_version="1.1")
    writer.write_record(writer.create_warcinfo_record("", {"software": "freshdex"}))
    yield writer.get_contents()
    for document in documents:
        writer = BufferWARCWriter(gzip=gzip, warc_version="1.1")
        writer.write_record(_warc_record(writer, document))
        yield writer.get_contents()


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
    address = (document["url"] or NO_URL + quote(document["id"])).replace(" ", "%20")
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
