"""TREC Web, and the older TREC text format, which has no DOCHDR.

<DOC>
<DOCNO>id</DOCNO>
<DOCHDR>
the URL, then the HTTP headers
</DOCHDR>
the page
</DOC>
"""

import html
import io
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from indexlib.errors import InputError
from indexlib.interchange.entries import MAX_RECORD_BYTES, Entry, Record, Rejected, Remark
from indexlib.interchange.headers import headers_of_stored_body, parse_headers
from indexlib.text import restrictions
from indexlib.textfiles import decoded_lines, wide_encoding
from indexlib.urls import canonical_url

COLUMNS = (
    *("id", "url", "headers", "filetype", "title", "text", "body", "noindex"),
    *restrictions.COLUMNS,
)

_BLOCK_BYTES = 1 << 20
_START = re.compile(rb"<DOC(?: [^<>]{0,200})?>(?=\s*<)|<doc>(?=\s*<docno>)")
_END = re.compile(rb"</DOC>|</doc>(?=\s*(?:<doc>\s*<docno>|\Z))")
_DOCNO = re.compile(rb"<DOCNO>([^<]*)</DOCNO>", re.I)
_HEADER = re.compile(rb"(?:\s*+<(DOC\w+)>[^<]*+</\1>)*?\s*+<DOCHDR>(.*?)</DOCHDR>\r?\n?", re.S)
_OLD_FIELD = re.compile(rb"<(/?)(?:(HEADLINE|HEAD|HL|TITLE)|[A-Z][A-Z0-9_]*)>")
_OWN_TAG = re.compile(rb"<(?=/?DOC(?:NO|HDR)?[\s>])", re.I)
_UNSAFE_IN_ID = re.compile(r"[<>\r\n]|&(?=#)")
_ESCAPE_IN_ID = re.compile(r"&#(10|13|38|60|62);")


def read(stream: io.BufferedReader, name: str) -> Iterator[Entry]:
    line = 1
    for piece, is_closed in _pieces(stream, name):
        starts = list(_START.finditer(piece))
        before = piece[: starts[0].start()] if starts else piece
        if stray := before.removeprefix(b"\xef\xbb\xbf").lstrip():
            place = f"{name}, line {line + before.count(0x0A, 0, len(before) - len(stray))}"
            kind = Rejected if _DOCNO.search(stray) else Remark
            yield kind(place, "text outside <DOC> and </DOC> is passed over")
        line += before.count(b"\n")
        for start, following in zip(starts, [*starts[1:], None], strict=False):
            place = f"{name}, line {line}"
            if following or not is_closed:
                yield Rejected(place, "this <DOC> has no </DOC>")
            else:
                yield _record(piece[start.end() :], place)
            line += piece.count(b"\n", start.start(), following.start() if following else None)


def write(documents: Iterable[Mapping[str, Any]]) -> Iterator[bytes]:
    for document in documents:
        body, headers = document["body"], headers_of_stored_body(document["headers"])
        if document["filetype"] != "html" or not body or b"\0" in body or body[:1] == b"\x1f":
            body, headers = _as_html(document), [("content-type", "text/html; charset=utf-8")]
        rules = restrictions.robots_header(document, with_markup=body is document["body"])
        if rules and ("x-robots-tag", rules) not in headers:
            headers.append(("x-robots-tag", rules))
        lines = [document["url"] or "", "HTTP/1.1 200 OK", *(f"{n}: {v}" for n, v in headers)]
        yield b"<DOC>\n<DOCNO>%b</DOCNO>\n<DOCHDR>\n%b\n</DOCHDR>\n%b\n</DOC>\n" % (
            _UNSAFE_IN_ID.sub(lambda unsafe: f"&#{ord(unsafe[0])};", document["id"]).encode(),
            _OWN_TAG.sub(b"&lt;", "\n".join(lines).encode()),
            _OWN_TAG.sub(b"&lt;", body),
        )


def _pieces(stream: io.BufferedReader, name: str) -> Iterator[tuple[bytes, bool]]:
    """The file, cut at each end tag; with each piece, whether such a tag ends it."""
    blocks = iter(lambda: stream.read(_BLOCK_BYTES), b"")
    if wide_encoding(stream.peek(512)):
        blocks = (line.encode() for line in decoded_lines(stream, name))
    pending = bytearray()
    for block in blocks:
        searched = max(0, len(pending) - 64)
        pending += block
        start = 0
        for end in list(_END.finditer(bytes(pending[searched:]))):
            yield bytes(pending[start : searched + end.start()]), True
            start = searched + end.end()
        del pending[:start]
        if len(pending) > MAX_RECORD_BYTES:
            raise InputError(
                f"{name} has no </DOC> within {MAX_RECORD_BYTES >> 20} MB. Is it a TREC file?"
            )
    yield bytes(pending), False


def _record(content: bytes, place: str) -> Entry:
    docno = _DOCNO.search(content)
    document_id = docno[1].decode(errors="replace").strip() if docno else ""
    if docno is None or not document_id:
        return Rejected(place, "this <DOC> has no <DOCNO>")
    document_id = _ESCAPE_IN_ID.sub(lambda escape: chr(int(escape[1])), document_id)
    record = Record(id=document_id, headers={"content-type": "text/html"})
    header = _HEADER.match(content, docno.end())
    if header is None:
        record.body = _OLD_FIELD.sub(
            _as_html_tag, content[: docno.start()] + content[docno.end() :]
        )
        return record
    address, _, rest = (
        header[2].decode(errors="replace").replace("\r", "\n").strip().partition("\n")
    )
    record.url = canonical_url(address.split(" ")[0])
    record.headers |= parse_headers(rest)
    record.body = content[header.end() :].removesuffix(b"\n")
    if record.url == document_id:
        record.id = None
    return record


def _as_html_tag(tag: re.Match[bytes]) -> bytes:
    return b"<%b%b>" % (tag[1], b"h1" if tag[2] else b"div")


def _as_html(document: Mapping[str, Any]) -> bytes:
    title = html.escape(document["title"] or "", quote=False)
    text = html.escape(document["text"] or "", quote=False).replace("\n", "<br>\n")
    return f"<html><head><title>{title}</title></head>\n<body>\n{text}\n</body></html>".encode()
