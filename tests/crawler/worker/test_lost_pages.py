"""Answers that look like a page or like no change, and are neither."""

import os
import time
from contextlib import closing

import pytest

from crawler.frontier.contract import Step, Table
from crawler.frontier.opening import open_frontier
from crawler.frontier.records import PageRecord, unsettled_entry
from indexlib.sources.scope import root_of_landing_page
from pipelines.document import Document
from tests.support.crawling import crawl
from tests.support.web import Answer, InTurn, Site, page, prose, redirect, status, tree

REFRESH = {"mode": "refresh"}


def with_etag(body, etag='"v1"', on_304=None, **headers):
    def answer(asked):
        if asked.headers.get("If-None-Match") == etag:
            return Answer(status=304, headers=on_304 or {})
        return Answer(body, headers={"ETag": etag, **headers})

    return answer


def test_an_answer_that_is_no_whole_page_is_tried_again(tmp_path):
    pages = {
        f"/{code}": InTurn(Answer("" if code == 204 else page("part"), code), page(f"whole {code}"))
        for code in (202, 204, 206)
    }
    with Site({"/": page("home", *pages, "/never"), "/never": status(202), **pages}) as site:
        done = crawl(tmp_path / "data", site)
    assert {row["title"] for row in done.rows} == {"home", "whole 202", "whole 204", "whole 206"}
    assert done.outcome(site.url("/never")) == "failed"


def test_a_seed_that_lands_on_a_page_takes_in_the_pages_beside_it(tmp_path):
    pages = {
        "/docs": redirect("/manual/intro"),
        "/manual/intro": page("intro", "/manual/setup", "/blog"),
        "/manual/setup": page("setup"),
        "/blog": page("blog"),
    }
    with Site(pages) as site:
        done = crawl(tmp_path / "data", site.url("/docs"))
    assert done.paths(site) == {"/manual/intro", "/manual/setup"}


@pytest.mark.parametrize(
    ("seed", "landing", "links", "root"),
    [
        ("/docs", "/manual/intro", ["/manual/intro/a", "/manual/b", "/manual/c"], "/manual/"),
        ("/docs", "/manual", ["/manual/a", "/blog", "/about"], "/manual/"),
        ("/docs", "/intro", ["/setup"], "/"),
        ("/docs", "/en/docs", ["/en/blog"], "/en/docs/"),
        ("/docs/", "/docs", ["/blog"], "/docs/"),
        ("/ann/old", "/ann/new", ["/ann/new/a", "/ann/new/b", "/ann/other"], "/ann/new/"),
        ("/docs", "/manual/a.html", [], "/manual/"),
    ],
)
def test_the_folder_of_a_landing_page(seed, landing, links, root):
    host = "https://a.example"
    assert (
        root_of_landing_page(host + seed, host + landing, [host + x for x in links]) == host + root
    )


def test_only_what_is_indexed_has_to_change(tmp_path):
    def article(start="2027-03-01 09:10:00", about="Birds", day="01", rel=""):
        head = (
            f'<meta name="description" content="{about}">'
            f'<meta property="article:published_time" content="2020-01-{day}">'
        )
        return page(
            "talk", text=f'{prose("talk")} Starts on {start} <a {rel} href="/">home</a>', head=head
        )

    edits = {
        "/time": {"start": "2027-03-05 09:50:00"},
        "/description": {"about": "Bees"},
        "/date": {"day": "02"},
        "/nofollow": {"rel": 'rel="nofollow"'},
        "/same": {},
    }
    with Site({"/": page("home", *edits)} | dict.fromkeys(edits, article())) as site:
        before = len(crawl(tmp_path / "data", site).rows)
        site.pages |= {path: article(**edit) for path, edit in edits.items()}
        rows = crawl(tmp_path / "data", **REFRESH).rows[before:]
    assert {row["url"] for row in rows} == {site.url(path) for path in edits if path != "/same"}


def test_a_robots_tag_on_a_304_is_obeyed_and_so_is_its_lifting(tmp_path):
    data, body = tmp_path / "data", page("secret")
    with Site(tree(4)) as site:
        site.pages["/page/1"] = with_etag(body)
        crawl(data, site)
        site.pages["/page/1"] = with_etag(body, on_304={"X-Robots-Tag": "noindex"})
        assert "/page/1" not in crawl(data, **REFRESH).paths(site)
        site.log.clear()
        assert "/page/1" not in crawl(data, **REFRESH).paths(site)
        assert len(site.asked("/page/1")) == 1
        site.pages["/page/1"] = with_etag(body)
        assert "/page/1" in crawl(data, **REFRESH).paths(site)


def slow_converter(source, options):
    """Takes as long as the environment says."""
    time.sleep(float(os.environ["SECONDS_TO_CONVERT"]))
    return Document(title="Notes", text=source.body.decode(), filetype="notes")


def test_a_conversion_that_timed_out_is_repeated_and_costs_no_text(tmp_path):
    def run(seconds, *seeds, **given):
        converters = '{"text/x-notes": "tests.crawler.worker.test_lost_pages.slow_converter"}'
        timeout = 0.3 if seconds else 60
        environment = {"SECONDS_TO_CONVERT": str(seconds)}
        given |= {"CONVERTERS": converters, "CONVERT_TIMEOUT": timeout}
        return crawl(tmp_path / "data", *seeds, environment=environment, **given)

    with Site(tree(3)) as site:
        url, label = site.url("/page/1"), {"Content-Type": "text/x-notes"}
        site.pages["/page/1"] = with_etag("first notes", **label)
        assert "CONVERT_TIMEOUT" in run(30, site).pages[url]["problem"]
        done = run(0, **REFRESH)
        assert (done.pages[url]["text"], done.last_fetch(url)["status"]) == ("first notes", 304)
        site.pages["/page/1"] = with_etag("second notes", '"v2"', **label)
        assert run(30, **REFRESH).pages[url]["text"] == "first notes"
        assert run(0, **REFRESH).pages[url]["text"] == "second notes"


def test_a_row_that_a_dead_worker_stored_and_never_settled_is_not_forgotten(tmp_path):
    data = tmp_path / "data"
    with Site(tree(4)) as site:
        rows = crawl(data, site).rows
        with closing(open_frontier({"DATA_DIR": data})) as frontier:
            records = list(frontier.records())
        site.pages |= {"/page/1": status(404), "/page/2": page("edited")}
        crawl(data, **REFRESH)
        # As if the refresh had been killed just after its rows were written.
        mark = (*unsettled_entry("dead"), b"%d" % max(row["sequence"] + 1 for row in rows))
        with closing(open_frontier({"DATA_DIR": data})) as frontier:
            frontier.step(Step("dead", records=records, puts=[mark]))
        site.pages = tree(4)
        done = crawl(data, **REFRESH)
    assert sorted(row["title"] for row in done.pages.values()) == [f"page {n}" for n in range(4)]
    with closing(open_frontier({"DATA_DIR": data})) as frontier:
        assert not any(name.startswith("unsettled") for name in frontier.table(Table.CRAWL))


def test_a_worker_with_a_folder_of_its_own_writes_after_one_whose_clock_was_fast(tmp_path):
    data = tmp_path / "data"
    next_year = time.time_ns() // 1000 + 365 * 86_400 * 10**6
    with Site(tree(2)) as site:
        crawl(data, site)
        with closing(open_frontier({"DATA_DIR": data})) as frontier:
            records = [
                (url, PageRecord.decode(record)._replace(sequence=next_year).encode())
                for url, record in frontier.records()
            ]
            frontier.step(Step("other", records=records))
            frontier.leave("other")
        site.pages["/page/1"] = page("edited")
        done = crawl(data, **REFRESH)
    assert done.pages[site.url("/page/1")]["sequence"] > next_year
