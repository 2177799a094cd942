"""What the analyzers found, summed over the corpus, and the links that the crawl found broken."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

from indexlib.corpus.reader import scan_fetches
from indexlib.storage.store import DataFolder
from indexlib.takedowns.visible import scan_corpus


class BrokenLink(NamedTuple):
    page: str
    target: str
    status: int


def total_findings(data: DataFolder) -> dict[str, dict[str, float]]:
    """For each analyzer, its totals, largest first.

    Numbers are added up, a list counts its length, and a string counts once under its own name.
    """
    totals: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for table in scan_corpus(data, ["analysis"]):
        for analysis in table["analysis"].drop_null().to_pylist():
            for analyzer, found in json.loads(analysis).items():
                for name, amount in _amounts(found, ""):
                    totals[analyzer][name or "total"] += amount
    return {analyzer: dict(counts.most_common()) for analyzer, counts in sorted(totals.items())}


def broken_links(data: DataFolder) -> list[BrokenLink]:
    """The links to URLs whose latest answer was an error."""
    failing: dict[str, int] = {}
    for table in scan_fetches(data, ["url", "status"]):
        for url, status in zip(table["url"].to_pylist(), table["status"].to_pylist(), strict=True):
            if status and status >= 400:
                failing[url] = status
            elif status:
                failing.pop(url, None)
    found = {
        BrokenLink(page["id"], link["target"], failing[link["target"]])
        for table in (scan_corpus(data, ["id", "links"]) if failing else ())
        for page in table.to_pylist()
        for link in page["links"] or ()
        if link["target"] in failing
    }
    return sorted(found)


def _amounts(found: Any, name: str) -> Iterator[tuple[str, Any]]:
    if isinstance(found, dict):
        for key, value in found.items():
            yield from _amounts(value, f"{name} {key}".strip())
    elif isinstance(found, list):
        yield name, len(found)
    elif isinstance(found, str):
        yield f"{name} {found}".strip(), 1
    elif found is not None:
        yield name, found
