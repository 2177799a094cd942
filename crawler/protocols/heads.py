"""Mends the sloppy response heads that browsers accept and aiohttp's parser refuses."""

import re
from typing import Any, NamedTuple

import aiohttp
from aiohttp.client_proto import ResponseHandler
from aiohttp.http import HttpProcessingError

MAX_HEAD_BYTES = 512 * 1024

_END_OF_HEAD = re.compile(rb"\n\r?\n")
_STATUS_LINE = re.compile(rb"HTTP/(1\.0)?\S*[ \t]+(\d{3})\b", re.IGNORECASE)
_FOLD = re.compile(rb"\r?\n[ \t]+")
_HEADER = re.compile(rb"^([!#$%&'*+.^`|~\w-]+)[ \t]*:[ \t]*([^\r\n]*)", re.MULTILINE)


class Head(NamedTuple):
    text: bytes
    is_interim: bool = False  # a 1xx, which another head follows
    body_length: int | None = None  # None: the chunks or the connection end the body


def mend(head: bytes) -> Head:
    """Drop the lines that are no headers, and leave one way to tell where the body ends."""
    status_line = _STATUS_LINE.match(head)
    if status_line is None:
        return Head(head)
    version, status = status_line[1] or b"1.1", int(status_line[2])
    lines = [b"HTTP/%s %03d " % (version, status)]
    lengths: set[int] = set()
    is_chunked = False
    for name, value in _HEADER.findall(_FOLD.sub(b" ", head)):
        match name.lower():
            case b"content-length":
                parts = map(bytes.strip, value.split(b","))
                lengths.update(int(part) for part in parts if part.isdigit() and len(part) < 20)
            case b"transfer-encoding":
                is_chunked |= b"chunked" in value.lower()
            case _:
                lines.append(b"%s: %s" % (name, value))
    if is_chunked:
        lines.append(b"Transfer-Encoding: chunked")
        lengths.clear()
    # Lengths that differ are passed on, to be refused as in browsers.
    lines += [b"Content-Length: %d" % length for length in lengths]
    body_length = 0 if status in (204, 304) else max(lengths, default=None)
    return Head(b"\r\n".join([*lines, b"\r\n"]), status < 200, body_length)


class LenientConnector(aiohttp.TCPConnector):
    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self._factory = lambda: _LenientProtocol(self._loop)  # type: ignore[assignment]


class _LenientProtocol(ResponseHandler):
    _head: bytearray | None = None  # what has come of it, while a head is awaited
    _body_left: int | None = None

    def set_response_params(self, **options: Any) -> None:
        """aiohttp calls this before each request."""
        super().set_response_params(**options)
        self._head, self._body_left = bytearray(), None

    def data_received(self, data: bytes) -> None:
        while data and self._head is not None:
            data = self._read_head(self._head, data)
        if self._body_left is not None:
            if len(data) > self._body_left:
                data = data[: self._body_left]
                self.force_close()
            self._body_left -= len(data)
        super().data_received(data)

    def _read_head(self, buffer: bytearray, data: bytes) -> bytes:
        """Pass the head on once it is whole, and return the bytes after it."""
        searched = max(len(buffer) - 2, 0)
        buffer += data if buffer else data.lstrip()
        end = _END_OF_HEAD.search(buffer, searched)
        if (end.end() if end else len(buffer)) > MAX_HEAD_BYTES:
            self._head, self._body_left = None, 0
            self.set_exception(HttpProcessingError(message="its headers are too long"))
            return b""
        if end is None:
            return b""
        head = mend(bytes(buffer[: end.end()]))
        if head.is_interim:
            self._head = bytearray()
        else:
            self._head, self._body_left = None, head.body_length
            super().data_received(head.text)
        return bytes(buffer[end.end() :])
