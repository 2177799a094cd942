"""A file's MIME type, from its bytes. Content-Type only decides between kinds of text."""

import re
from pathlib import PurePosixPath
from urllib.parse import unquote, urlsplit

from indexlib.textfiles import wide_encoding
from pipelines.document import Source

UNKNOWN = "application/octet-stream"

_HEAD_BYTES = 8192
_SIGNATURES = {
    "application/pdf": rb"(?:\xef\xbb\xbf)?\s*%PDF-\d",
    "application/postscript": rb"\x04?%!(?:PS|\s*[\r\n])|\xc5\xd0\xd3\xc6",
    "application/rtf": rb"\s*\{\\rtf",
    "application/zip": rb"PK\x03\x04",
    "application/x-ole-storage": rb"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1",
    "application/gzip": rb"\x1f\x8b\x08",
    "image/png": rb"\x89PNG\r\n",
    "image/jpeg": rb"\xff\xd8\xff",
    "image/gif": rb"GIF8[79]a",
    "image/webp": rb"RIFF....WEBP",
}
_SIGNATURE = re.compile(b"|".join(b"(%b)" % each for each in _SIGNATURES.values()), re.S)
_BINARY_BYTES = bytes([*range(9), 11, *range(14, 27), *range(28, 32)])
_ROOT = re.compile(
    r"(?:\s|<\?[^>]*+>|<!--.*?-->|<!doctype(?!\s+html)[^>\[]*+(?:\[.*?\]\s*)?>)*+"
    r"<(?:[\w.-]+:)?(!doctype|[\w.-]+)(?=[\s/>])",
    re.I | re.S,
)
_TYPE_OF_ROOT = {
    "urlset": "application/sitemap+xml",
    "sitemapindex": "application/sitemap+xml",
    "rss": "application/rss+xml",
    "feed": "application/atom+xml",
}
_PAGE_ROOTS = ("!doctype", "html", "head", "body", "frameset")
_FRAGMENT_ROOT = re.compile(
    r"title|meta|link|base|script|style|div|p|h[1-6]|table|a|b|br|font|center|ul|main|nav", re.I
)
_URL_LINES = re.compile(r"\s*+(?:https?://\S++[ \t]*+(?:[\r\n]\s*+|\Z))++")
_END_OF_LABEL = re.compile(r"[;,\n]")
_MARKDOWN_LABELS = ("text/markdown", "text/x-markdown")
_PROGRAM_LABEL = re.compile(r"text/css|.*/(?:x-)?(?:java|ecma)script")


def sniff(source: Source) -> str:
    head = source.body[:_HEAD_BYTES]
    if signature := _SIGNATURE.match(head):
        return list(_SIGNATURES)[(signature.lastindex or 1) - 1]
    if b"%PDF-" in head[:1024] and b"%%EOF" in source.body[-32:]:
        return "application/pdf"
    wide = wide_encoding(head)
    text = head.decode(wide or "utf-8", "ignore").lstrip("\ufeff")
    label = label_of(source)
    markup = _markup_type(text, label, source)
    if markup:
        return markup
    sample = text.encode() if wide else head
    if len(sample) - len(sample.translate(None, _BINARY_BYTES)) > max(2, len(sample) // 50):
        return label if label.startswith(("image/", "audio/", "video/", "font/")) else UNKNOWN
    return _text_type(text, label, source)


def label_of(source: Source) -> str:
    """The MIME type that the server gave."""
    return _END_OF_LABEL.split(source.headers.get("content-type", ""))[0].strip().lower()


def file_name(source: Source) -> PurePosixPath:
    """The last part of the URL's path."""
    return PurePosixPath(unquote(urlsplit(source.url or "").path.rpartition("/")[2]))


def _markup_type(text: str, label: str, source: Source) -> str | None:
    match = _ROOT.match(text)
    if match is None:
        return None
    root = match[1].lower()
    declares_xml = text.lstrip().startswith("<?xml")
    if root in _PAGE_ROOTS:
        return "application/xhtml+xml" if declares_xml or "xml" in label else "text/html"
    if root in _TYPE_OF_ROOT:
        return _TYPE_OF_ROOT[root]
    if root == "rdf" and "purl.org/rss/" in text:
        return "application/rss+xml"
    if root == "svg" and label != "text/html":
        return "image/svg+xml"
    if _FRAGMENT_ROOT.fullmatch(root) and "xml" not in label:
        return None if _is_markdown(label, source) else "text/html"
    return "application/xml" if declares_xml or label.endswith(("/xml", "+xml")) else None


def _text_type(text: str, label: str, source: Source) -> str:
    is_cut = len(source.body) > _HEAD_BYTES
    if _URL_LINES.fullmatch(text[: text.rfind("\n") + 1] if is_cut else text):
        return "text/uri-list"
    if label in ("text/html", "application/xhtml+xml"):
        return "text/html"
    if _is_markdown(label, source):
        return "text/markdown"
    if _PROGRAM_LABEL.fullmatch(label):
        return label
    if label != "text/plain" and re.search(r"<(?:html|body)[\s>]", text[:1024], re.I):
        return "text/html"
    return "text/plain"


def _is_markdown(label: str, source: Source) -> bool:
    if label == "text/html":
        return False
    return label in _MARKDOWN_LABELS or file_name(source).suffix.lower() in (".md", ".markdown")
