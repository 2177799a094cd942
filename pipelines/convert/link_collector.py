"""Turning the references of one page into canonical links."""

import re
from functools import lru_cache
from urllib.parse import quote

from indexlib.urls import canonical_url, resolve_url, without_anchor
from pipelines.document import Link

MAX_ANCHOR_CHARACTERS = 300

_LONGEST_CACHED = 200
_ROUTE_ID = re.compile(r"(#.*)[?&]id=[^&#]*$")
_ASCII = bytes(range(0x20, 0x7F))
_WEB = ("http://", "https://")


class LinkCollector:
    """Gathers each distinct link of a page, in order.

    With `ids_are_places`, `?id=` in a hash route names a place in a page, and not another page.
    """

    def __init__(
        self,
        url: str | None,
        base: str | None = None,
        encoding: str = "utf-8",
        ids_are_places: bool = False,
    ) -> None:
        self._ids_are_places = ids_are_places
        self._url = url
        self._encoding = encoding
        self._base = url
        declared = resolve_url(base, url) if base else None
        if declared and self._is_followable(declared):
            self._base = declared
        path = (self._base or "").partition("#")[0].partition("?")[0]
        self._folder = path[: path.rfind("/") + 1] if path.count("/") > 2 else self._base
        self._targets: dict[str, str] = {}
        self._links: dict[tuple[str, str], bool] = {}

    def resolve(self, reference: str | None) -> str | None:
        """The canonical URL of a reference, or None if it is malformed or leads to no page."""
        if reference is None:
            return None
        if "#" in reference:
            reference = without_anchor(reference)
            if self._ids_are_places:
                reference = _ROUTE_ID.sub(r"\1", reference)
        if len(reference) < _LONGEST_CACHED and (target := _web_target(reference, self._folder)):
            return target
        if not reference.isascii():
            reference = self._with_encoded_query(reference)
        target = canonical_url(reference, self._base)
        return target if target and self._is_followable(target) else None

    def target_of(self, reference: str) -> str | None:
        """Like `resolve`, but remembers its answers."""
        target = self._targets.get(reference)
        if target is None:
            target = self._targets[reference] = self.resolve(reference) or ""
        return target or None

    def add(self, reference: str | None, text: str = "", nofollow: bool = False) -> None:
        if reference is None:
            return
        target = self._targets.get(reference) or self.target_of(reference)
        if target is not None and target != self._url:
            key = (target, text[:MAX_ANCHOR_CHARACTERS])
            self._links[key] = nofollow and self._links.get(key, True)

    def links(self) -> list[Link]:
        new = tuple.__new__  # a named tuple's own constructor takes twice as long
        return [new(Link, (*key, nofollow)) for key, nofollow in self._links.items()]

    def _is_followable(self, target: str) -> bool:
        if target.startswith(_WEB):
            return True
        scheme, _, rest = target.partition(":")
        if scheme == "file":
            return (self._url or "").startswith("file:")
        return rest.startswith("//") and scheme not in ("javascript", "mailto", "data", "tel")

    def _with_encoded_query(self, reference: str) -> str:
        """Browsers send a query in the page's own encoding, and a path in UTF-8."""
        address, hash_mark, route = reference.partition("#")
        path, mark, query = address.partition("?")
        if not query or self._encoding.startswith("utf"):
            return reference
        try:
            return path + mark + quote(query.strip(), _ASCII, self._encoding) + hash_mark + route
        except UnicodeEncodeError:
            return reference


@lru_cache(maxsize=16384)  # a site's pages repeat the same menus
def _web_target(reference: str, folder: str | None) -> str | None:
    """The web page that a reference leads to, if that is the same from all pages of the folder."""
    starts_with_path = reference[:1].isalnum() or reference.startswith((".", "/", "_"))
    if not starts_with_path or ":?" in reference or not reference.isascii():
        return None
    target = canonical_url(reference, folder)
    return target if target and target.startswith(_WEB) else None
