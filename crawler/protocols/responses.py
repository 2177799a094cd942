"""Builds Scrapy's Response of the right class. Its text is decoded as our converters would."""

from functools import lru_cache
from typing import Any

from scrapy.http import HtmlResponse, JsonResponse, Response, TextResponse, XmlResponse
from scrapy.responsetypes import responsetypes

from pipelines.convert.charset import encoding_of


class LazyTextResponse(TextResponse):
    """Finds its encoding on first use. Scrapy's own detection can panic on broken markup."""

    __slots__ = ()

    @property
    def encoding(self) -> str:
        if self._encoding is None:
            content_type = (self.headers.get("Content-Type") or b"").decode("latin-1")
            is_markup = isinstance(self, HtmlResponse | XmlResponse)
            self._encoding = encoding_of(self.body, content_type, is_markup=is_markup)
        return self._encoding

    @property
    def text(self) -> str:
        if self._cached_ubody is None:
            self._cached_ubody = self.body.decode(self.encoding, "replace").removeprefix("\ufeff")
        return self._cached_ubody


class LazyHtmlResponse(LazyTextResponse, HtmlResponse):
    __slots__ = ()


class LazyXmlResponse(LazyTextResponse, XmlResponse):
    __slots__ = ()


class LazyJsonResponse(LazyTextResponse, JsonResponse):
    __slots__ = ()


_LAZY: dict[type[Response], type[Response]] = {
    TextResponse: LazyTextResponse,
    HtmlResponse: LazyHtmlResponse,
    XmlResponse: LazyXmlResponse,
    JsonResponse: LazyJsonResponse,
}
_class_of_type = lru_cache(256)(responsetypes.from_content_type)


def make_response(
    url: str,
    status: int,
    headers: list[tuple[bytes, bytes]] | None = None,
    body: bytes = b"",
    **more: Any,
) -> Response:
    """The class follows from the Content-Type, or else from the URL and the body."""
    types = (value for name, value in headers or () if name.lower() == b"content-type")
    chosen = _class_of_type(next(types, b""))
    if chosen is Response:
        chosen = responsetypes.from_args(url=url, body=body)
    return _LAZY.get(chosen, chosen)(url, status, headers, body, **more)
