"""Release 0.1.0 stored a page's snippet, archive and expiry rules only in its bytes and headers."""

import math
from typing import Any

import pyarrow.compute as pc

from indexlib.corpus.writer import PageWriter
from indexlib.interchange.headers import parse_headers
from indexlib.sketches import fingerprint
from indexlib.storage.store import Store
from indexlib.takedowns.visible import scan_corpus
from indexlib.text.restrictions import COLUMNS
from pipelines.change import was_edited
from pipelines.convert.converter import Converter, withhold_title
from pipelines.convert.directives import apply_headers
from pipelines.convert.options import ConvertOptions
from pipelines.document import Document, Source

_MAY_HAVE_RULES = (
    "(?i)nosnippet|max-snippet|max-image|max-video|noarchive|nocache|unavailable.after"
)
_ROWS_PER_BATCH = 64


def record_old_restrictions(store: Store) -> int:
    """Give a new row to each page whose rules were passed over. Returns how many there were.

    Only the rules are taken from the bytes. The text stays, whatever selectors it was made with.
    """
    count = 0
    # With the whole page as content, no marked passage is left out as boilerplate.
    with (
        Converter(ConvertOptions(content_selector="body")) as converter,
        PageWriter(store, max_seconds=math.inf) as writer,
    ):
        # The build that follows reports any damage.
        for table in scan_corpus(store, taken_down=True, on_damage=lambda _: None):
            suspects = [
                pc.match_substring_regex(table[name], _MAY_HAVE_RULES).fill_null(False)
                for name in ("headers", "body")
            ]
            is_old = pc.ends_with(table["converter"], "/1")
            for batch in table.filter(pc.and_(is_old, pc.or_(*suspects))).to_batches(
                _ROWS_PER_BATCH
            ):
                for stored in batch.to_pylist():
                    if changes := _rules_missed(stored, converter):
                        writer.add(stored | changes | {"sequence": stored["sequence"] + 1})
                        count += 1
    return count


def _rules_missed(stored: dict[str, Any], converter: Converter) -> dict[str, Any]:
    source = Source(stored["url"], stored["body"] or b"", parse_headers(stored["headers"]))
    page = converter.convert(source) if stored["filetype"] in ("html", "md") else Document()
    apply_headers(page, source, ConvertOptions.robot_name)
    page.noindex = stored["noindex"] or page.noindex
    page.restrict(stored["max_snippet"], stored["noarchive"], stored["unavailable_after"])
    lines = [line for passage in page.nosnippet for line in passage.split("\n")]
    text = (stored["text"] or "").replace("\n", " ")
    page.nosnippet = stored["nosnippet"] or [line for line in lines if line in text]
    if was_edited(stored) and any(line not in text for line in lines):
        page.restrict(max_snippet=0)  # the passage may still be there, in an edited form
    before = stored | {"nosnippet": stored["nosnippet"] or []}
    page.title, page.text, page.filetype = (stored[n] or "" for n in ("title", "text", "filetype"))
    page.headings = stored["headings"] or []
    withhold_title(page, source)
    before["title"] = stored["title"] or ""
    found = {name: getattr(page, name) for name in ("title", "noindex", *COLUMNS)}
    if page.title != before["title"] and page.text and not was_edited(stored):
        found["fingerprint"] = fingerprint(page.title, page.text)  # or it would look like an edit
    return {name: value for name, value in found.items() if value != before[name]}
