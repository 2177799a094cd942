"""Decoding a page: the WHATWG order, with detection where a declaration is missing or false."""

import codecs
import re
from collections.abc import Iterator
from typing import NamedTuple

import webencodings

from indexlib.textfiles import guess_legacy_encoding, wide_encoding

# Browsers stop at 1,024 bytes, but start again when the parser meets a later declaration.
_PRESCAN_BYTES = 64 * 1024
_SAMPLE_BYTES = 64 * 1024
_DEFAULT = "cp1252"
_MARKS = (codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)
# On the web, these labels stand for larger character sets than Python's codecs of that name.
_SUPERSETS = {"shift_jis": "cp932", "euc-kr": "cp949", "gbk": "gb18030", "big5": "big5hkscs"}

_ATTRIBUTE = (
    rb"""[\s/]*+([^\s/>][^\s/>=]*+)(?:\s*+=\s*+(?:"([^"]*+)"?+|'([^']*+)'?+|([^\s>]*+)))?+"""
)
_ATTRIBUTES = re.compile(_ATTRIBUTE)
_MARKUP = re.compile(
    rb"<!(?=--).*?(?:-->|\Z)"
    rb"|<(?:(?P<meta>meta)(?=[\s/])|/?[a-z][^\s>]*+)(?P<attributes>(?:%b)*+)[\s/]*+(?P<end>>)?"
    rb"|<[!/?][^>]*+" % _ATTRIBUTE.replace(b"([", b"(?:["),
    re.I | re.S,
)
_CHARSET = re.compile(r"""charset\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s;"'][^\s;]*))""", re.I)
_XML_DECLARATION = re.compile(rb"""\s*<\?xml[^>]{0,99}?encoding\s*=\s*["']([\w.:-]+)""")
_HIGH_BYTES = re.compile(rb"[\x80-\xff]+")
_ASCII = bytes(range(128))


class Decoded(NamedTuple):
    text: str
    encoding: str
    """The name of a Python codec."""


def decode(body: bytes, content_type: str = "", *, is_markup: bool = True) -> Decoded:
    """Decode by the byte order mark, else the header, else the page's own word, else detection."""
    if body.startswith(_MARKS):
        encoding = wide_encoding(body) or "utf-8"
        return Decoded(body.decode(encoding, "replace").removeprefix("\ufeff"), encoding)
    if wide := wide_encoding(body):
        return Decoded(body.decode(wide, "replace"), wide)
    if not body.isascii() and (text := _as_utf8(body)) is not None:
        # Text in any other encoding is next to never valid UTF-8, so this overrules all labels.
        return Decoded(text, "utf-8")
    for encoding in _declared_encodings(body, content_type, is_markup):
        text = body.decode(encoding, "replace")
        if not _is_evidently_false(encoding, body, text):
            return Decoded(text, encoding)
    encoding = _detected_encoding(body, is_markup)
    return Decoded(body.decode(encoding, "replace"), encoding)


def transcode(body: bytes, content_type: str) -> tuple[bytes, str]:
    """Markup in UTF-8, and the name of the codec that it came in."""
    text, encoding = decode(body, content_type)
    # A byte order mark and a cut-off last character are dropped, and strays are replaced.
    is_intact = body[:1].isascii() and body[-1:].isascii() and "\ufffd" not in text
    return body if is_intact and encoding == "utf-8" else text.encode(errors="ignore"), encoding


def _as_utf8(body: bytes) -> str | None:
    """The text, if the bytes are UTF-8 but for a cut-off end or a few strays."""
    try:
        return body.decode()
    except UnicodeDecodeError:
        text, _ = codecs.utf_8_decode(body, "replace", False)
    faults = text.count("\ufffd")
    sound = len(text) - len(text.encode("ascii", "ignore")) - faults
    return text if sound > 2 * faults else None


def _declared_encodings(body: bytes, content_type: str, is_markup: bool) -> Iterator[str]:
    if encoding := _codec(_charset_in(content_type)):
        yield encoding
    if not is_markup:
        return
    in_xml = _XML_DECLARATION.match(body)
    for encoding in (_prescan(body), _codec(in_xml[1].decode()) if in_xml else None):
        if encoding:
            # A declaration that could be read as ASCII can't be in UTF-16.
            yield "utf-8" if encoding.startswith("utf-16") else encoding


def _prescan(body: bytes) -> str | None:
    """The encoding that the first usable meta element names."""
    head = body[:_PRESCAN_BYTES].lower()
    if b"charset" not in head:
        return None
    for tag in _MARKUP.finditer(head):
        if tag["meta"] and tag["end"]:
            found = reversed(_ATTRIBUTES.findall(tag["attributes"]))
            attributes = {name: b"".join(value).decode("latin-1") for name, *value in found}
            label = attributes.get(b"charset")
            if label is None and attributes.get(b"http-equiv") == "content-type":
                label = _charset_in(attributes.get(b"content", ""))
            if encoding := _codec(label):
                return encoding
    return None


def _charset_in(content_type: str) -> str | None:
    match = _CHARSET.search(content_type)
    return "".join(match.groups("")) if match else None


def _codec(label: str | None) -> str | None:
    encoding = webencodings.lookup(label) if label and label.isascii() else None
    if encoding is None or encoding.name in ("replacement", "x-user-defined"):
        return None
    return _SUPERSETS.get(encoding.name) or str(encoding.codec_info.name)


def _is_evidently_false(encoding: str, body: bytes, text: str) -> bool:
    if body.isascii():
        return encoding.startswith("utf-16") or (b"\x1b$" in body and "2022" not in encoding)
    if encoding == "utf-8":
        return True
    if encoding == _DEFAULT:
        # Many servers call everything Latin-1, where accented letters seldom stand in a row.
        runs = [len(run) for run in _HIGH_BYTES.findall(body[:_SAMPLE_BYTES])]
        in_long_runs = sum(length for length in runs if length > 3)
        return in_long_runs >= 12 and in_long_runs > sum(runs) / 2
    return text.count("\ufffd") > max(1, len(body.translate(None, _ASCII)) // 20)


def _detected_encoding(body: bytes, is_markup: bool) -> str:
    if body.isascii():
        return "iso2022_jp" if b"\x1b$" in body else _DEFAULT
    pieces = re.split(rb"<[^<>]*>" if is_markup else rb"\n", body)
    telling = b" ".join(piece for piece in pieces if not piece.isascii())
    return guess_legacy_encoding((telling or body)[:_SAMPLE_BYTES])
