"""The converter function for each MIME type, and how one is called."""

from dataclasses import replace
from functools import lru_cache
from pkgutil import resolve_name
from typing import NamedTuple

from pipelines.convert.options import ConvertOptions
from pipelines.document import ConversionError, Document, Source

MAX_TEXT_CHARACTERS = 20_000_000
MAX_MARKDOWN_CHARACTERS = 2 * MAX_TEXT_CHARACTERS
MAX_LINKS = 200_000


class Format(NamedTuple):
    filetype: str
    function: str
    """The import path of a `(Source, Options) -> Document`, so that it loads only when needed."""
    version: str
    """Raise it when the same bytes give another result, so that a build converts old rows again."""
    is_isolated: bool = False
    """Whether it always runs in a worker process."""

    @property
    def converter(self) -> str:
        """The value of the corpus column of that name."""
        return (
            f"{self.function.removeprefix('pipelines.convert.').replace(':', '.')}/{self.version}"
        )


_HTML = Format("html", "pipelines.convert.html:convert", "3")
_XHTML = Format("html", "pipelines.convert.html:convert_xhtml", "3")
_FEED = Format("feed", "pipelines.convert.listings:convert_feed", "2")
_OFFICE = Format("", "pipelines.convert.office:convert", "3", is_isolated=True)

FORMATS = {
    "text/html": _HTML,
    "application/xhtml+xml": _XHTML,
    "text/plain": Format("txt", "pipelines.convert.plain:convert", "3"),
    "text/markdown": Format("md", "pipelines.convert.markdown:convert", "3", is_isolated=True),
    "application/xml": Format("xml", "pipelines.convert.xml:convert", "3"),
    "application/sitemap+xml": Format("sitemap", "pipelines.convert.listings:convert_sitemap", "2"),
    "text/uri-list": Format("sitemap", "pipelines.convert.listings:convert_url_list", "2"),
    "application/rss+xml": _FEED,
    "application/atom+xml": _FEED,
    "application/pdf": Format("pdf", "pipelines.convert.pdf:convert", "3", is_isolated=True),
    "application/postscript": Format(
        "ps", "pipelines.convert.postscript:convert", "3", is_isolated=True
    ),
    "application/rtf": _OFFICE,
    "application/zip": _OFFICE,
    "application/x-ole-storage": _OFFICE,
}

_function_named = lru_cache(maxsize=64)(resolve_name)

VERSIONS = {each.converter.partition("/")[0]: int(each.version) for each in FORMATS.values()}
"""The version of each of our own converters."""


def is_outdated(converter: str | None) -> bool:
    """Whether a value of the `converter` column names an earlier version of one of ours."""
    name, _, version = (converter or "").partition("/")
    return name in VERSIONS and int(version) < VERSIONS[name]


def is_plugged_in(converter: str | None) -> bool:
    """Whether a value of the `converter` column names a user's function."""
    return converter is not None and converter.partition("/")[0] not in VERSIONS


def run_converter(function: str, source: Source, options: ConvertOptions) -> Document:
    """Call a converter. Its failure, or a result past the limits, becomes the page's problem."""
    if source.selectors and source.selectors != options.selectors:
        content, boilerplate = source.selectors
        options = replace(options, content_selector=content, boilerplate_selector=boilerplate)
    try:
        return _within_limits(_function_named(function)(source, options))
    except ConversionError as error:
        return Document(problem=str(error))
    except MemoryError:
        return Document(problem=over_memory(options), was_interrupted=True)
    except Exception as error:  # whatever one file causes must cost only that file
        return Document(problem=f"the converter failed: {type(error).__name__}: {error}")


def over_memory(options: ConvertOptions) -> str:
    return f"converting it took more than {options.memory_mb} MB (CONVERT_MEMORY_MB)"


def _within_limits(document: Document) -> Document:
    if len(document.text) > MAX_TEXT_CHARACTERS:
        problem = f"only its first {MAX_TEXT_CHARACTERS:,} characters were kept"
        document = replace(document, text=document.text[:MAX_TEXT_CHARACTERS], problem=problem)
        document.markdown, document.sections = "", []
    if len(document.markdown) > MAX_MARKDOWN_CHARACTERS:
        document.markdown, document.sections = "", []
    if max(len(document.links), len(document.listed)) > MAX_LINKS:
        document.links, document.listed = document.links[:MAX_LINKS], document.listed[:MAX_LINKS]
        document.problem = f"only its first {MAX_LINKS:,} links were kept"
    return document
