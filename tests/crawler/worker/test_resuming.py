"""A crash costs a refetch, never a page."""

import itertools
import os
import shutil
import signal

import pytest

from tests.support.crawling import Crawl, crawl, wait_until
from tests.support.faults import CRASHED, KINDS
from tests.support.web import InTurn, Site, page, slow, status, tree

PLUGINS = "tests.support.crawl_plugins"


def slowly(pages):
    return {path: slow(0.01, body) for path, body in pages.items()}


def test_after_kill_9_the_same_command_gets_every_page(tmp_path):
    with Site(slowly(tree(300))) as site:
        for asked in (60, 200):
            with Crawl(tmp_path / "data", site, CHUNK_MAX_BYTES=20_000) as killed:
                wait_until(lambda: len(site.log) > asked)  # noqa: B023
        stored_before = len(killed.pages)
        done = crawl(tmp_path / "data", site)
    assert 0 < stored_before < 300
    assert done.paths(site) == site.pages.keys()
    assert len(site.paths) < 300 + 200


def test_after_ctrl_c_no_page_is_fetched_twice(tmp_path):
    with Site(slowly(tree(150))) as site:
        with Crawl(tmp_path / "data", site, CONCURRENT_REQUESTS=2) as stopped:
            wait_until(lambda: len(site.log) > 10)
            stopped.send(signal.SIGINT).wait()
        assert "Run the same command to resume" in stopped.output
        assert len(crawl(tmp_path / "data").pages) == 150
        again = crawl(tmp_path / "data", site)
    assert sorted(site.paths) == sorted(site.pages)
    assert "Nothing new" in again.output


def test_what_failed_is_tried_by_the_next_run(tmp_path):
    with Site({"/": page("home", "/a"), "/a": InTurn(status(500), page("a"))}) as site:
        assert crawl(tmp_path / "data", site, RETRY_TIMES=0).paths(site) == {"/"}
        assert crawl(tmp_path / "data").paths(site) == {"/", "/a"}


def test_a_deleted_frontier_is_rebuilt_from_the_corpus(tmp_path):
    with Site(tree(30)) as site:
        crawl(tmp_path / "data", site, CLOSESPIDER_ITEMCOUNT=5, CONCURRENT_REQUESTS=1)
        shutil.rmtree(tmp_path / "data" / "frontier")
        crawl(tmp_path / "data")
    assert sorted(site.paths) == sorted(site.pages)


def test_a_frontier_that_is_away_for_a_while_loses_nothing(tmp_path):
    with Site(tree(60)) as site:
        done = crawl(tmp_path / "data", site, FRONTIER=f"{PLUGINS}.FlakyFrontier")
    assert done.output.count("The frontier is back") == 2
    assert sorted(site.paths) == sorted(site.pages)
    assert len(done.pages) == 60


def test_a_url_that_keeps_killing_the_worker_is_set_aside(tmp_path):
    fussy = {"ITEM_PIPELINES": f'{{"{PLUGINS}.Fussy": 500}}', "GUESS_SITEMAP": 0}
    with Site(tree(12) | {"/page/3": page("poison")}) as site:
        for _ in range(4):
            crawl(tmp_path / "data", site, status=9, **fussy)
        done = crawl(tmp_path / "data", site, **fussy)
    assert done.paths(site) == site.pages.keys() - {"/page/3"}
    assert f"1 set aside, such as {site.url('/page/3')}" in done.output


@pytest.mark.parametrize("kind", KINDS)
def test_a_failing_disk_costs_no_page(tmp_path, kind):
    """FRESHDEX_TEST_ALL_FAULTS=1 fails every file operation in turn, not only a sample."""
    every = os.environ.get("FRESHDEX_TEST_ALL_FAULTS")
    with Site(tree(8) | {"/page/2": status(404)}) as site:
        for at in itertools.count(1) if every else [4 + KINDS.index(kind), 10 + KINDS.index(kind)]:
            data = tmp_path / str(at)
            faulty = Crawl(data, site, fault=(kind, at)).wait(status=None)
            if faulty.process.exitcode == 0 and not faulty.met_its_fault:
                break
            assert faulty.process.exitcode == (CRASHED if "crash" in kind else 1), faulty.output
            assert "crash" in kind or "run the command again" in faulty.output
            done = crawl(data, site)
            assert done.paths(site) == site.pages.keys() - {"/page/2"}
            assert done.outcome(site.url("/page/2")) == "not found"
    assert at > 8
