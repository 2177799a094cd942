"""Sitemaps and feeds: lists of other pages, which are no results themselves."""

from indexlib.urls import resolve_url
from pipelines.convert.charset import decode
from pipelines.convert.link_collector import LinkCollector
from pipelines.convert.options import ConvertOptions
from pipelines.convert.page_dates import parse_date
from pipelines.convert.xml import Element, parse_xml, text_of
from pipelines.document import Document, Listed, Source

_XML_BASE = "{http://www.w3.org/XML/1998/namespace}base"


def convert_sitemap(source: Source, options: ConvertOptions) -> Document:
    links = LinkCollector(source.url)
    listed = [
        Listed(url, parse_date(_field(entry, "lastmod")), entry.tag.endswith("sitemap"))
        for entry in parse_xml(source).iter("{*}url", "{*}sitemap")
        if (url := links.resolve(_field(entry, "loc")))
    ]
    return Document(listed=listed, noindex=True)


def convert_url_list(source: Source, options: ConvertOptions) -> Document:
    links = LinkCollector(source.url)
    lines = map(str.strip, decode(source.body, is_markup=False).splitlines())
    urls = (links.resolve(line) for line in lines if line.startswith(("http://", "https://")))
    return Document(listed=[Listed(url) for url in urls if url], noindex=True)


def convert_feed(source: Source, options: ConvertOptions) -> Document:
    root = parse_xml(source)
    listed = [
        Listed(url, parse_date(_field(entry, "updated", "pubDate", "date", "published")))
        for entry in root.iter("{*}item", "{*}entry")
        if (url := _entry_url(entry, source.url))
    ]
    return Document(title=root.findtext(".//{*}title") or "", listed=listed, noindex=True)


def _entry_url(entry: Element, url: str | None) -> str | None:
    for link in entry.iterchildren("{*}link"):
        reference: str = link.get("href") or text_of(link).strip()
        if reference and link.get("rel", "alternate") == "alternate":
            return _resolved(reference, link, url)
    guid = entry.find("{*}guid")
    if guid is not None and guid.get("isPermaLink") != "false" and "://" in text_of(guid):
        return _resolved(text_of(guid).strip(), guid, url)
    return None


def _resolved(reference: str, element: Element, url: str | None) -> str | None:
    """A reference in an element, each of whose `xml:base` is relative to the one around it."""
    base = url
    for each in reversed([element, *element.iterancestors()]):
        if declared := each.get(_XML_BASE):
            base = resolve_url(declared.strip(), base) or base
    return LinkCollector(url, base).resolve(reference)


def _field(entry: Element, *names: str) -> str | None:
    """The text of the first of these children that has any."""
    texts = ((entry.findtext(f"{{*}}{name}") or "").strip() for name in names)
    return next(filter(None, texts), None)
