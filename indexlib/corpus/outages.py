"""The outages that the fetch log shows as not yet over."""

from datetime import datetime
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from indexlib.corpus.latest import OnDamage
from indexlib.corpus.reader import scan_fetches, warn_of_damage
from indexlib.storage.store import DataFolder

_COLUMNS = ["url", "fetched_at", "kind", "outcome", "detail"]


class OutageSummary(NamedTuple):
    cause: str
    since: datetime
    urls: int
    example: str


def current_outages(data: DataFolder, on_damage: OnDamage = warn_of_damage) -> list[OutageSummary]:
    """The URLs whose latest visit met an outage, grouped by its cause. The largest comes first."""
    walled: dict[str, tuple[str, datetime]] = {}
    is_visit = (pc.field("kind") == "page") & (pc.field("outcome") != "retried")
    for chunk in scan_fetches(data, _COLUMNS, on_damage=on_damage):
        visits = chunk.filter(is_visit)
        urls = visits.filter(pc.field("outcome") == "outage")["url"].to_pylist()
        of_interest = pa.array([*walled, *urls], pa.string())
        for visit in visits.filter(pc.is_in(visits["url"], of_interest)).to_pylist():
            _, since = walled.pop(visit["url"], (None, visit["fetched_at"]))
            if visit["outcome"] == "outage":
                walled[visit["url"]] = visit["detail"], since
    outages: dict[str, OutageSummary] = {}
    for url, (cause, since) in walled.items():
        outage = outages.get(cause, OutageSummary(cause, since, 0, url))
        outages[cause] = outage._replace(since=min(since, outage.since), urls=outage.urls + 1)
    return sorted(outages.values(), key=lambda outage: -outage.urls)
