import random
import time
from collections import Counter
from datetime import UTC, datetime, timedelta

import pytest

from indexlib.clicks.retention import KEEP_DAYS
from indexlib.corpus.outages import current_outages
from indexlib.corpus.reader import read_fetches, scan_fetches
from indexlib.corpus.writer import FetchWriter
from indexlib.maintenance import fetch_log
from indexlib.maintenance.compaction import compact
from indexlib.storage.local import FolderStore

START = datetime(2026, 1, 1, tzinfo=UTC)
STATUSES = {"stored": 200, "unchanged": 304, "not found": 404, "outage": 503, "retried": None}
SEEN = ("stored", "unchanged")


def log_days(data, days, outcome_of):
    with FetchWriter(data) as log:
        for day in days:
            for url, outcome in outcome_of(day).items():
                row = {"url": url, "kind": "page", "outcome": outcome, "detail": outcome}
                moment = START + timedelta(days=day)
                log.add(row | {"status": STATUSES.get(outcome), "fetched_at": moment})


def facts(rows):
    """What the readers of the log take from it."""
    found, visits = {}, Counter()
    for row in rows:
        found.setdefault((row["url"], "first", row["outcome"]), row["fetched_at"])
        found[row["url"], "last", row["outcome"]] = row["fetched_at"]
        if row["status"]:
            found[row["url"], "status"] = row["status"]
        if row["outcome"] in SEEN:
            visits[row["url"]] += 1 + (row["trimmed_visits"] or 0)
            found.setdefault((row["url"], "visits"), []).append(row["fetched_at"])
            del found[row["url"], "visits"][: -fetch_log.KEEP_VISITS]
    return found, visits


@pytest.mark.parametrize("chunk_bytes", [None, 8_000])
def test_the_fetch_log_stays_level_and_keeps_what_its_readers_need(
    tmp_path, monkeypatch, chunk_bytes
):
    if chunk_bytes:
        monkeypatch.setattr(fetch_log, "CHUNK_BYTES", chunk_bytes)
        monkeypatch.setattr(fetch_log, "_SMALL_BYTES", chunk_bytes // 4)

    def outcome_of(day):
        return {
            "quiet": "stored" if day in (0, 50) else "unchanged",
            "erratic": random.Random(day).choice([*STATUSES]),
            "broken": "stored" if day < 40 else "not found" if day < 60 else "retried",
            "down": "unchanged" if 5 < day < 70 else ("outage", "retried")[day % 2],
        }

    trimmed, whole = tmp_path / "trimmed", tmp_path / "whole"
    for start in range(0, 400, 40):
        for data in (trimmed, whole):
            log_days(data, range(start, start + 40), outcome_of)
        compact(trimmed)
    kept = read_fetches(trimmed).to_pylist()
    assert len(kept) <= 4 * 45
    assert facts(kept) == facts(read_fetches(whole).to_pylist())
    assert current_outages(trimmed) == current_outages(whole) != []
    assert len([*(trimmed / "corpus/fetches").iterdir()]) <= (4 if chunk_bytes else 1)
    assert compact(trimmed).trimmed_fetches == 0


def test_a_joined_chunk_is_read_once_beside_its_replacement(tmp_path, monkeypatch):
    for day in range(3):
        log_days(tmp_path, [day], lambda _: {"a": "stored"})
        if day == 1:
            compact(tmp_path)
    scan = scan_fetches(tmp_path)
    rows = len(next(scan))
    with monkeypatch.context() as patch:
        patch.setattr(FolderStore, "delete", lambda *_: None)
        compact(tmp_path)
    assert len(read_fetches(tmp_path)) == 3
    compact(tmp_path)
    assert rows + sum(map(len, scan)) == len(read_fetches(tmp_path)) == 3


def test_every_text_of_a_purged_page_stays_known(tmp_path):
    with FetchWriter(tmp_path) as log:
        for n in range(100):
            log.add({"url": "a", "outcome": "taken down", "fingerprint": 2**63 + n // 5})
    assert compact(tmp_path).trimmed_fetches
    assert len({*read_fetches(tmp_path)["fingerprint"].to_pylist()}) == 20


def test_a_clock_that_is_a_year_fast_erases_no_log(tmp_path, monkeypatch):
    log_days(tmp_path, range(20), lambda _: {"a": "unchanged"})
    names = [f"{START + timedelta(days=n):%Y%m%dT%H%M%S}.parquet" for n in range(KEEP_DAYS + 3)]
    for kind in ("queries", "clicks"):
        (tmp_path / "logs" / kind).mkdir(parents=True)
        for name in names:
            (tmp_path / "logs" / kind / name).touch()
    later = time.time() + 366 * 86_400
    monkeypatch.setattr(time, "time", lambda: later)
    compact(tmp_path)
    assert len(read_fetches(tmp_path)) == 20
    for folder in (tmp_path / "logs").iterdir():
        assert sorted(path.name for path in folder.iterdir()) == names[3:]
