"""PDF, through PDFium. It isn't thread-safe, and runs only in worker processes."""

import ctypes
from collections.abc import Iterator
from typing import Any

import pypdfium2
from pypdfium2 import raw

from pipelines.convert.link_collector import LinkCollector
from pipelines.convert.options import ConvertOptions
from pipelines.convert.page_dates import parse_date
from pipelines.convert.spacing import one_line, tidy_lines, tidy_text
from pipelines.convert.titles import best_title
from pipelines.document import ConversionError, Document, Source

# PDFium leaves one of these where it joined a word that was hyphenated at the end of a line.
_JOINS = dict.fromkeys([0x02, 0xFFFE])


def convert(source: Source, options: ConvertOptions) -> Document:
    try:
        pdf = pypdfium2.PdfDocument(source.body)
    except pypdfium2.PdfiumError as error:
        is_locked = error.err_code == raw.FPDF_ERR_PASSWORD
        raise ConversionError(
            "the PDF needs a password" if is_locked else "the PDF is damaged"
        ) from error
    with pdf:
        links = LinkCollector(source.url)
        pages = [_page_text(pdf, number, links) for number in range(len(pdf))]
        text = tidy_text("\n".join(filter(None, pages)))
        stated = pdf.get_metadata_dict()
        return Document(
            title=best_title(stated["Title"], text),
            description=stated["Subject"],
            text=text,
            headings=tidy_lines(bookmark.get_title() for bookmark in pdf.get_toc()),
            links=links.links(),
            date=parse_date(stated["CreationDate"]),
            problem=_problem(pages, text),
        )


def _page_text(pdf: Any, number: int, links: LinkCollector) -> str | None:
    """The text of one page, or None if it is damaged. Its links are added to `links`."""
    try:
        page = pdf[number]
        characters = page.get_textpage()
    except pypdfium2.PdfiumError:
        return None
    for reference, box in _links(pdf, page):
        label = characters.get_text_bounded(box.left, box.bottom, box.right, box.top)
        links.add(reference, one_line(label))
    text: str = characters.get_text_range().translate(_JOINS)
    page.close()
    return text


def _links(pdf: Any, page: Any) -> Iterator[tuple[str, Any]]:
    position, link = ctypes.c_int(), raw.FPDF_LINK()
    while raw.FPDFLink_Enumerate(page, position, link):
        action = raw.FPDFLink_GetAction(link)
        if action and raw.FPDFAction_GetType(action) == raw.PDFACTION_URI:
            size = raw.FPDFAction_GetURIPath(pdf, action, None, 0)
            reference, box = ctypes.create_string_buffer(size), raw.FS_RECTF()
            raw.FPDFAction_GetURIPath(pdf, action, reference, size)
            raw.FPDFLink_GetAnnotRect(link, box)
            yield reference.value.decode(errors="replace"), box


def _problem(pages: list[str | None], text: str) -> str | None:
    if None in pages:
        return f"{pages.count(None)} of its {len(pages)} pages are damaged"
    return None if text else "the PDF has no text: it may be scanned, and there is no OCR"
