"""A crawl moves to an empty Redis with nothing but its corpus."""

import shutil
from contextlib import closing
from types import SimpleNamespace

import pytest

from crawler.frontier.opening import open_frontier
from crawler.frontier.records import PageRecord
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
        shutil.rmtree(data / "frontier")
        site.pages |= {"/busy": page("Busy"), "/listed": page("Listed")}
        site.log.clear()
        resumed = crawl(data, REDIS_URL=redis.url)
        yield SimpleNamespace(
            site=site,
            asked=site.paths,
            before=before,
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
