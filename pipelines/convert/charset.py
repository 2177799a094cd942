"""A page's encoding, in the WHATWG order: byte order mark, header, meta tag, detection."""

import codecs
import re

import webencodings

from indexlib.textfiles import detect_encoding

# Browsers stop at 1,024 bytes, but start again when the parser meets a later declaration.
_PRESCAN_BYTES = 64 * 1024
_BYTE_ORDER_MARKS = {
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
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


def encoding_of(body: bytes, content_type: str = "", *, is_markup: bool = True) -> str:
    """The name of the Python codec for a response's body and its Content-Type header.

    The body may still have bytes that the codec can't decode.
    """
    for mark, encoding in _BYTE_ORDER_MARKS.items():
        if body.startswith(mark):
            return encoding
    # A page that was saved again as UTF-8 often keeps its old label.
    if not body.isascii() and _is_utf8(body):
        return "utf-8"
    declared = _codec(_charset_in(content_type)) or (is_markup and _declared_in_markup(body))
    # Plain ASCII gets the web's default. UTF-16 has NULs, and ISO-2022-JP has escapes.
    if not declared and body.isascii() and b"\0" not in body and b"\x1b" not in body:
        return "cp1252"
    return declared or detect_encoding(body)


def decode(body: bytes, content_type: str = "", *, is_markup: bool = True) -> str:
    """The body as text. As in a browser, an undecodable byte becomes U+FFFD."""
    return _text(body, encoding_of(body, content_type, is_markup=is_markup))


def transcode(body: bytes, content_type: str) -> tuple[bytes, str]:
    """Markup as valid UTF-8, and the name of the codec that it came in."""
    if not body.isascii() and not body.startswith(codecs.BOM_UTF8) and _is_utf8(body):
        return body, "utf-8"
    encoding = encoding_of(body, content_type)
    return _text(body, encoding).encode(errors="ignore"), encoding


def _text(body: bytes, encoding: str) -> str:
    return body.decode(encoding, "replace").removeprefix("\ufeff")


def _is_utf8(body: bytes) -> bool:
    try:
        body.decode()
    except UnicodeDecodeError:
        return False
    return True


def _declared_in_markup(body: bytes) -> str | None:
    in_xml = _XML_DECLARATION.match(body)
    encoding = _prescan(body) or (_codec(in_xml[1].decode()) if in_xml else None)
    # A declaration that could be read as ASCII can't be in UTF-16.
    return "utf-8" if encoding and encoding.startswith("utf-16") else encoding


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
