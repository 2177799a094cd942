"""HTTP headers, between a mapping and the text that the corpus keeps.

In the mapping, names are in lower case and a repeated header's values are joined by line breaks.
"""

from collections.abc import Iterable, Mapping

_SECRET = frozenset(["set-cookie", "set-cookie2", "cookie", "authorization", "proxy-authorization"])
_OF_TRANSPORT = frozenset(["content-encoding", "transfer-encoding", "content-length"])


def format_headers(headers: Mapping[str, str]) -> str:
    """A `name: value` line each, less cookies and credentials."""
    return "".join(
        f"{name}: {value}\n"
        for name, values in headers.items()
        if name not in _SECRET
        for value in values.split("\n")
    )


def parse_headers(text: str | None) -> dict[str, str]:
    return header_mapping(_pairs(text))


def header_mapping(pairs: Iterable[tuple[str, str]]) -> dict[str, str]:
    headers: dict[str, str] = {}
    for name, value in pairs:
        name = name.lower()
        headers[name] = f"{headers[name]}\n{value}" if name in headers else value
    return headers


def headers_of_stored_body(text: str | None) -> list[tuple[str, str]]:
    """The stored headers that are still true of the body, which was unpacked on arrival."""
    return [(name, value) for name, value in _pairs(text) if name.lower() not in _OF_TRANSPORT]


def _pairs(text: str | None) -> list[tuple[str, str]]:
    parts = (line.partition(":") for line in (text or "").replace("\r", "\n").split("\n"))
    return [(name.strip(), value.strip()) for name, colon, value in parts if colon]
