"""Converting stored bytes again, after a converter or a setting has changed."""

import json
import math
from collections.abc import Iterator
from typing import Any, NamedTuple

from indexlib.corpus.latest import OnDamage
from indexlib.corpus.reader import scan_corpus
from indexlib.corpus.writer import PageWriter
from indexlib.interchange.headers import parse_headers
from indexlib.storage.store import DataFolder
from pipelines.analyzers import Analyzers
from pipelines.convert.converter import Converter, finished
from pipelines.convert.formats import is_plugged_in
from pipelines.items import PageItem

_ROWS_PER_BATCH = 64


class Reconversion(NamedTuple):
    converted: int
    changed: int


def reconvert(
    data: DataFolder,
    converter: Converter,
    analyzers: Analyzers,
    *,
    everything: bool,
    on_damage: OnDamage,
) -> Reconversion:
    """Convert the pages that failed or whose converter is out of date, or else `everything`."""
    converted = changed = 0
    with PageWriter(data, max_seconds=math.inf) as writer:
        for stored in _stored_pages(data, on_damage):
            item = _item(stored)
            if not _is_due(stored, converter.version_for(item.source()), everything):
                continue
            converted += 1
            item.fill(converter.convert(item.source()))
            if stored["text"] and item.problem and not item.text:
                continue  # perhaps a converter is missing today: that mustn't cost the text
            _keep_outside_knowledge(item, stored)
            item.analysis |= analyzers.analyze(item)
            row = item.row()
            if _differs(row, stored):
                # This wins over the old row, and loses to any fetch that has happened since.
                writer.add(stored | row | {"sequence": stored["sequence"] + 1})
                changed += 1
    return Reconversion(converted, changed)


def _stored_pages(data: DataFolder, on_damage: OnDamage) -> Iterator[dict[str, Any]]:
    for table in scan_corpus(data, on_damage=on_damage):
        for batch in table.filter(table["body"].is_valid()).to_batches(_ROWS_PER_BATCH):
            yield from batch.to_pylist()


def _is_due(stored: dict[str, Any], current: str | None, everything: bool) -> bool:
    if stored["problem"]:
        return True
    if is_plugged_in(stored["converter"]) and not is_plugged_in(current):
        return False  # its converter isn't named in these settings, and ours would do worse
    return everything or stored["converter"] != current


def _item(stored: dict[str, Any]) -> PageItem:
    return PageItem(
        id=stored["id"] if stored["has_own_id"] else None,
        headers=parse_headers(stored["headers"]),
        analysis=json.loads(stored["analysis"] or "{}"),
        **{
            name: stored[name]
            for name in ("url", "fetched_at", "sequence", "status", "body", "depth", "category")
        },
    )


def _keep_outside_knowledge(item: PageItem, stored: dict[str, Any]) -> None:
    """The crawl, or an imported row, knew things that the bytes don't say."""
    item.restrict(stored["max_snippet"], stored["noarchive"], stored["unavailable_after"])
    kept = [passage for passage in stored["nosnippet"] or () if passage in item.text]
    item.nosnippet = list(dict.fromkeys([*item.nosnippet, *kept]))
    if stored["problem"]:
        return
    item.canonical = stored["canonical"]
    item.noindex |= stored["noindex"]
    item.date = stored["date"] or item.date
    if stored["status"] is None:
        item.title = stored["title"] or item.title
        item.description = stored["description"] or item.description
        finished(item)
        item.lang = stored["lang"] or item.lang


def _differs(row: dict[str, Any], stored: dict[str, Any]) -> bool:
    links = [tuple(link.values()) for link in stored["links"] or ()]
    return row != {name: links if name == "links" else stored[name] for name in row}
