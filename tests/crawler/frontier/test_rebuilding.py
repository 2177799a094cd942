"""A crawl moves to an empty Redis with nothing but its corpus."""

import shutil
import sqlite3
from contextlib import closing
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import pytest

from crawler.frontier.opening import open_frontier
from crawler.frontier.rebuild import rebuild
from crawler.frontier.records import PageRecord
from indexlib.corpus.writer import FetchWriter
from indexlib.maintenance.compaction import compact
from tests.support import corpora
from tests.support.crawling import crawl
from tests.support.redis_server import RedisServer
from tests.support.web import Answer, InTurn, Site, page, prose, redirect, status


def tagged(asked):
    is_current = asked.headers["If-None-Match"] == '"1"'
    return Answer(status=304) if is_current else Answer(page("Tagged"), headers={"ETag": '"1"'})


def records(settings):
    with closing(open_frontier(settings, read_only=True)) as frontier:
        return {url: PageRecord.decode(record) for url, record in frontier.records()}


@pytest.fixture(scope="module")
def moved(tmp_path_factory):
    folder = tmp_path_factory.mktemp("moved")
    data = folder / "data"
    with Site() as site, RedisServer(folder / "redis") as redis:
        links = ["/tagged", "/edited", "/dies", "/never", "/old", "/busy", "/hidden", "/note.txt"]
        sitemap = f"<urlset><url><loc>{site.url('/listed')}</loc></url></urlset>"
        site.pages |= {
            "/": page("Front", *links),
            "/robots.txt": f"Sitemap: {site.url('/map.xml')}",
            "/map.xml": Answer(sitemap, headers={"Content-Type": "application/xml"}),
            "/tagged": tagged,
            "/edited": InTurn(page("Draft"), page("Final")),
            "/dies": InTurn(page("Mortal"), status(410)),
            "/old": redirect("/new", 301),
            "/new": page("New"),
            "/hidden": page("Hidden", head='<meta name="robots" content="noindex">'),
            "/note.txt": Answer(prose("note"), headers={"Content-Type": "text/plain"}),
            "/busy": status(500),
            "/listed": status(500),
        }
        crawl(data, site, RETRY_TIMES=0)
        crawl(data, mode="refresh", RETRY_TIMES=0)
        before = records({"DATA_DIR": data})
        with closing(sqlite3.connect(data / "frontier/frontier.sqlite")) as sql:
            (fingerprints,) = sql.execute("SELECT count(*) FROM fingerprints").fetchone()
        shutil.rmtree(data / "frontier")
        site.pages |= {"/busy": page("Busy"), "/listed": page("Listed")}
        site.log.clear()
        resumed = crawl(data, REDIS_URL=redis.url)
        yield SimpleNamespace(
            site=site,
            asked=site.paths,
            before=before,
            fingerprints=fingerprints,
            after=records({"DATA_DIR": data, "REDIS_URL": redis.url}),
            rows=resumed.rows,
            refresh=lambda: crawl(data, mode="refresh", REDIS_URL=redis.url),
        )


def test_only_what_was_unanswered_is_fetched(moved):
    assert sorted(moved.asked) == ["/busy", "/listed", "/map.xml"]


def test_records_and_histories_come_back(moved):
    def essence(record):
        history = record.history
        counts = (history.visits, history.changes) if record.is_page else None
        return record._replace(found_by=None)[1:], bool(history.gone_at), counts

    pages = [url for url in moved.before if not url.endswith(".xml")]
    assert len(pages) == 9
    assert {url: essence(moved.after[url]) for url in pages} == {
        url: essence(moved.before[url]) for url in pages
    }


def test_a_refresh_is_still_conditional_and_stores_only_the_change(moved):
    moved.site.pages["/edited"] = page("Revised")
    rows = moved.refresh().rows
    assert [row["title"] for row in rows[len(moved.rows) :]] == ["Revised"]
    assert moved.site.asked("/tagged")[-1].headers["If-None-Match"] == '"1"'


def test_an_edited_page_keeps_only_its_latest_fingerprint(moved):
    assert moved.fingerprints == sum(bool(each.fingerprint) for each in moved.before.values())


@pytest.mark.parametrize("days_per_change", [1, 3, 10])
def test_a_trimmed_log_gives_a_like_history(tmp_path, days_per_change):
    url, start, histories = "http://a.test/", datetime(2026, 1, 1, tzinfo=UTC), []
    corpora.add(tmp_path, corpora.page(url, depth=0, headers=""))
    with FetchWriter(tmp_path) as log:
        for day in range(365):
            outcome = "unchanged" if day % days_per_change else "stored"
            moment = start + timedelta(days=day)
            log.add({"url": url, "kind": "page", "outcome": outcome, "fetched_at": moment})
    for name in ("whole", "trimmed"):
        with closing(open_frontier({"DATA_DIR": tmp_path / name})) as frontier:
            rebuild(frontier, "w", tmp_path, lambda *_: True)
        histories.append(records({"DATA_DIR": tmp_path / name})[url].history)
        compact(tmp_path)
    whole, trimmed = histories
    assert (trimmed[:5], trimmed.visits) == (whole[:5], whole.visits)
    assert trimmed.log_interval_mean == pytest.approx(whole.log_interval_mean)
    quiet_per_change = [each.quiet_time / each.change_weight for each in histories]
    assert quiet_per_change[1] == pytest.approx(quiet_per_change[0], rel=0.25)
