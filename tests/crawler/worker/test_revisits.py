"""mode=refresh, mode=watch and mode=walk."""

import signal
import time
from collections import Counter
from types import SimpleNamespace

import networkx
import pytest

import indexlib
from indexlib.takedowns.log import Takedowns
from tests.support.crawling import Crawl, crawl, wait_until
from tests.support.web import Answer, Drip, Site, page, prose, redirect, status, tree

NOINDEX = '<meta name="robots" content="noindex">'
MONDAY = "Mon, 07 Jan 2030 10:00:00 GMT"


def conditional(header, condition, value):
    def answer(asked):
        if asked.headers.get(condition) == value:
            return Answer(status=304)
        return Answer(page(header), headers={header: value})

    return answer


def with_a_clock(asked):
    return page("clock", text=f"{prose('clock')}<p>Generated at {time.time_ns()}</p>")


@pytest.fixture(scope="module")
def web(tmp_path_factory):
    data = tmp_path_factory.mktemp("refresh") / "data"
    changing = ["edited", "404", "410", "noindex", "banned", "moved", "503", "timeout", "403"]
    pages = {f"/{name}": page(name) for name in [*changing, "same"]}
    pages["/etag"] = conditional("ETag", "If-None-Match", '"v1"')
    pages["/dated"] = conditional("Last-Modified", "If-Modified-Since", MONDAY)
    pages["/clock"] = with_a_clock
    pages["/"] = page("home", *pages, "/late")
    with Site(pages) as site:
        crawl(data, site)
        pages |= {
            "/robots.txt": "User-agent: *\nDisallow: /banned\n",
            "/edited": page("edited again", "/new"),
            "/new": page("new"),
            "/late": page("late"),
            "/noindex": page("noindex", head=NOINDEX),
            "/moved": redirect("/same", 301),
            "/timeout": Drip(),
            **{f"/{code}": status(code) for code in (404, 410, 503, 403)},
        }
        site.log.clear()
        impatient = {"mode": "refresh", "DOWNLOAD_TIMEOUT": 1.5, "RETRY_TIMES": 0}
        first = crawl(data, **impatient)
        web = SimpleNamespace(site=site, asked=site.paths, first=first, paths=first.paths(site))
        web.witnesses = sum(row["kind"] == "witness" for row in first.fetches)
        web.statuses = {p: first.last_fetch(site.url(p))["status"] for p in ("/etag", "/dated")}
        pages["/timeout"], pages["/404"] = status(504), page("404")
        web.after_two = crawl(data, **impatient).paths(site)
        web.last = crawl(data, **impatient, REMOVE_AFTER_OUTAGE_DAYS=1e-9)
        yield web


def test_a_refresh_asks_for_each_known_page_once(web):
    assert len(web.asked) - web.witnesses == len(set(web.asked)) == 15


def test_requests_are_conditional(web):
    assert web.statuses == {"/etag": 304, "/dated": 304}


def test_an_unchanged_page_adds_no_row(web):
    rows = Counter(row["url"] for row in web.last.rows)
    for path in ("/", "/same", "/etag", "/dated", "/clock"):
        assert rows[web.site.url(path)] == 1
    assert rows[web.site.url("/410")] == rows[web.site.url("/moved")] == 2


def test_a_changed_page_is_replaced_and_its_new_links_are_followed(web):
    assert web.first.pages[web.site.url("/edited")]["title"] == "edited again"
    assert "/new" in web.paths


def test_pages_that_are_gone_or_withdrawn_are_removed(web):
    assert not web.paths & {"/404", "/410", "/noindex", "/banned", "/moved", "/403"}
    assert "6 removed" in web.first.output


def test_pages_that_appear_or_come_back_are_stored(web):
    assert "/late" in web.paths
    assert "/404" in web.after_two


def test_a_failure_removes_a_page_only_after_the_stated_time(web):
    failing = {"/503", "/timeout"}
    assert failing <= web.paths & web.after_two
    assert not failing & web.last.paths(web.site)


def test_a_site_that_is_down_keeps_its_pages(tmp_path):
    with Site(tree(5)) as site:
        crawl(tmp_path / "data", site)
    done = crawl(tmp_path / "data", mode="refresh", RETRY_TIMES=0, status=1)
    assert len(done.pages) == 5


def test_a_refresh_that_was_cut_short_goes_on(tmp_path):
    with Site(tree(20)) as site:
        crawl(tmp_path / "data", site)
        site.log.clear()
        crawl(tmp_path / "data", mode="refresh", CLOSESPIDER_PAGECOUNT=8, CONCURRENT_REQUESTS=1)
        assert len(site.paths) < 20
        crawl(tmp_path / "data", mode="refresh")
    assert sorted(site.paths) == sorted(site.pages)


def test_a_purged_page_gets_no_new_copy_and_is_fetched_when_restored(tmp_path):
    data = tmp_path / "data"
    with Site(tree(2)) as site:
        url = site.url("/page/1")
        crawl(data, site)
        takedowns = Takedowns(data)
        takedowns.add(url)
        takedowns.mark_purged([url])
        before, site.pages["/page/1"] = site.pages["/page/1"], page("changed")
        assert len(crawl(data, mode="refresh").rows) == 2
        site.pages["/page/1"] = before
        takedowns.remove(url)
        assert [row["url"] for row in crawl(data).rows[2:]] == [url]
    assert Takedowns(data).to_refetch == []


def test_best_linked_urls_come_first_once_there_is_pagerank(tmp_path):
    hubs = {f"/hub/{n}": page(f"hub {n}", f"/own/{n}", *["/cited"] * (n > 0)) for n in range(4)}
    with Site({"/": page("home", *hubs), **hubs}) as site:
        crawl(tmp_path / "data", site, MAX_PAGES_PER_HOST=5, CONCURRENT_REQUESTS=1)
        indexlib.build(tmp_path / "data")
        site.log.clear()
        crawl(tmp_path / "data", CONCURRENT_REQUESTS=1)
    assert site.paths[0] == "/cited"


def test_watch_finds_changes_and_new_pages_within_its_budget(tmp_path):
    per_second = 20
    with Site(tree(4)) as site:
        started = time.monotonic()
        with Crawl(
            tmp_path / "data", site, mode="watch", REVISIT_BUDGET=per_second * 86400
        ) as watch:
            wait_until(lambda: len(site.paths) > 8)
            site.pages |= {"/page/1": page("changed", "/new"), "/new": page("new")}
            wait_until(lambda: len(site.asked("/new")) > 1)
            watch.send(signal.SIGTERM).wait()
    assert len(site.paths) <= 6 + per_second * (time.monotonic() - started)
    assert watch.pages[site.url("/page/1")]["title"] == "changed"
    assert len(watch.rows) == 6


def test_the_walkers_visit_shares_converge_to_pagerank(tmp_path):
    graph = {"/": ["/a", "/b"], "/a": ["/b"], "/b": ["/", "/c", "/d"], "/c": ["/b"], "/d": []}
    with Site({path: page(path, *links) for path, links in graph.items()}) as site:
        done = crawl(tmp_path / "data", site, mode="walk", WALK_STEPS=1000, WALK_RANDOM_SEED=1)
    visits = Counter(site.paths)
    assert visits.total() == 1000
    for path, rank in networkx.pagerank(networkx.DiGraph(graph)).items():
        assert visits[path] / 1000 == pytest.approx(rank, abs=0.04)
    assert len(done.rows) == 5
