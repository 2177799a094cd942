"""Analyzers see each page, and what they find is stored with it.

An analyzer is a function from a PageItem to anything that JSON can hold, or to None.
"""

from collections.abc import Callable, Iterable
from pkgutil import resolve_name
from typing import Any

from selectolax.lexbor import LexborHTMLParser

from indexlib.errors import UsageError
from pipelines.convert.charset import decode
from pipelines.convert.html.nesting import flattened
from pipelines.items import PageItem

Analyzer = Callable[[PageItem], Any]

_SHIPPED = {name: f"pipelines.analyzers.{name}:{name}" for name in ("tags", "images", "lint")}


class Analyzers:
    def __init__(self, names: Iterable[str | Analyzer]) -> None:
        loaded = [_load(name.strip()) if isinstance(name, str) else name for name in names]
        self._analyzers = {analyzer.__name__: analyzer for analyzer in loaded}

    def analyze(self, page: PageItem) -> dict[str, Any]:
        """What each analyzer found, by its name. One that fails gives its error instead."""
        findings = {}
        for name, analyzer in self._analyzers.items():
            try:
                found = analyzer(page)
            except Exception as error:  # a user's code must not cost the page
                found = {"error": f"{type(error).__name__}: {error}"}
            if found is not None:
                findings[name] = found
        return findings


def markup_of(page: PageItem) -> str | None:
    """The page's decoded HTML, or None if it is of another format."""
    if page.filetype != "html" or page.body is None:
        return None
    return decode(page.body, page.headers.get("content-type", ""))


def tree_of(page: PageItem) -> LexborHTMLParser | None:
    """The page's whole tree, menus and all, or None if it isn't HTML."""
    markup = markup_of(page)
    return None if markup is None else LexborHTMLParser(flattened(markup))


def _load(name: str) -> Analyzer:
    try:
        analyzer: Analyzer = resolve_name(_SHIPPED.get(name, name))
        if callable(analyzer):
            return analyzer
        cause = "it isn't a function"
    except (ImportError, AttributeError, ValueError) as error:
        cause = str(error)
    raise UsageError(
        f"ANALYZERS names {name!r}, which can't be loaded ({cause}). Choose from "
        f"{', '.join(_SHIPPED)}, or give package.module.function, in a folder on PYTHONPATH."
    )
