"""Computes popularity scores from the click log.

A client has one vote for a page, however often it clicks. A vote from low in the results counts
more, since fewer people look there. Each page's strongest vote is then left out, so that one client
alone moves nothing at all.
"""

import math
from collections import defaultdict
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from indexlib.clicks.popularity import encode_popularity, slots_of
from indexlib.clicks.tables import CLICKS, read_log

# Counted back from the newest click, not from now, so the same logs always give the same bytes.
WINDOW = timedelta(days=90)
# A result's chance of being looked at is taken as 1/sqrt(position). Lower positions than this one
# earn no more, which bounds both the noise and what a forged position is worth.
DEEPEST_POSITION = 9
# The weight of votes at which a score reaches one half.
HALF_SCORE_VOTES = 10.0


def popularity_from_logs(data: str | Path) -> bytes | None:
    """What `Popularity.from_bytes` reads, or None if the clicks favour no page."""
    clicks = read_log(data, CLICKS)
    if not len(clicks):
        return None
    # A click from the future, by a clock that was fast, must not push the others out.
    if newest := pc.max(clicks.filter(pc.field("at") <= datetime.now(UTC))["at"]).as_py():
        clicks = clicks.filter(pc.field("at") >= newest - WINDOW)
    scores = _scores(clicks)
    return encode_popularity(scores) if scores else None


def _scores(clicks: pa.Table) -> dict[int, float]:
    distinct = clicks.group_by(["query", "key", "client"]).aggregate([("position", "min")])
    columns = (distinct[name].to_pylist() for name in ("query", "key", "client", "position_min"))
    positions: defaultdict[int, dict[int, int]] = defaultdict(dict)
    for query, key, client, position in zip(*columns, strict=True):
        for slot in slots_of(query, key):
            positions[slot][client] = min(position, positions[slot].get(client, position))
    return {
        slot: _score(sorted(by_client.values()))
        for slot, by_client in positions.items()
        if len(by_client) > 1
    }


def _score(rising_positions: list[int]) -> float:
    votes = sum(math.sqrt(min(max(at, 1), DEEPEST_POSITION)) for at in rising_positions[:-1])
    return votes / (votes + HALF_SCORE_VOTES)
