"""Parsing an archived HTTP response, which is stored as it came over the wire."""

import io
import re
from typing import NamedTuple

from warcio.statusandheaders import StatusAndHeadersParser

from indexlib.interchange.content_encoding import (
    ContentEncodingError,
    CutShortError,
    decode_content,
)
from indexlib.interchange.entries import MAX_RECORD_BYTES
from indexlib.interchange.headers import header_mapping

_PARSER = StatusAndHeadersParser([], verify=False)
_CHUNK_SIZE = re.compile(rb"(?:\r?\n)?([0-9A-Fa-f]{1,15})[ \t]*(?:;[^\n]*)?\r?\n")
_PLAIN_START = re.compile(rb"(?:\xef\xbb\xbf)?\s*(?:<[!?A-Za-z][ -~\s]{8}|%PDF-)|[ -~\s]{64}")


class ArchivedResponse(NamedTuple):
    status: int  # 0 if the bytes are no HTTP response
    headers: dict[str, str]
    payload: bytes  # as it was sent, perhaps chunked and compressed


class Content(NamedTuple):
    body: bytes
    is_whole: bool


def parse_response(message: bytes) -> ArchivedResponse:
    """The final response, after any interim ones such as 100 Continue."""
    stream = io.BytesIO(message)
    while stream.tell() < len(message):
        head = _PARSER.parse(stream)
        code = head.get_statuscode()
        status = int(code) if code.isdecimal() and len(code) == 3 else 0
        if not 100 <= status < 200 or status == 101:
            return ArchivedResponse(status, header_mapping(head.headers), stream.read())
    return ArchivedResponse(0, {}, b"")


def content_of(response: ArchivedResponse) -> Content:
    """Undo the transfer and content codings. Raises ContentEncodingError if that can't be done."""
    headers, body = response.headers, response.payload
    transfer = headers.get("transfer-encoding", "").lower()
    codings = f"{headers.get('content-encoding', '')} {transfer}"
    length = headers.get("content-length", "")
    if "chunked" in transfer:
        body, is_whole = _dechunk(body)
    else:
        is_whole = not (length.isdecimal() and len(length) < 20 and len(body) < int(length))
    try:
        return Content(decode_content(body, codings, MAX_RECORD_BYTES), is_whole)
    except ContentEncodingError as error:
        if _PLAIN_START.match(body):  # the archiver decoded it, and kept the header
            return Content(body, is_whole)
        if isinstance(error, CutShortError):
            return Content(error.start, False)
        raise


def _dechunk(payload: bytes) -> Content:
    chunks: list[bytes] = []
    position = 0
    while match := _CHUNK_SIZE.match(payload, position):
        if not (size := int(match[1], 16)):
            return Content(b"".join(chunks), True)
        position = match.end() + size
        chunks.append(payload[match.end() : position])
    # Some archivers store the joined chunks, and keep the header.
    return Content(b"".join(chunks), False) if chunks else Content(payload, True)
