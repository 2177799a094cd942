"""Redis loses one key of a crawl."""

from contextlib import closing

import msgpack
import pytest

from crawler.frontier.contract import (
    NEEDS_REBUILD,
    Fate,
    FrontierAwayError,
    FrontierOptions,
    Settlement,
    Step,
    Table,
)
from crawler.frontier.shared import SharedFrontier
from tests.support.crawling import crawl
from tests.support.frontier_contract import take, tasks
from tests.support.web import Site, page, tree

KEYS = [
    *("meta", "seen", "pending", "parked", "queue:a", "hosts", "ready", "busiest", "records"),
    *("workers", "deadlines", "leases:w", "seeds:w"),
    *("table:crawl", "table:seeds", "copy:crawl", "copy:seeds"),
]


@pytest.fixture
def connect(running_server, client, tmp_path):
    return lambda: closing(
        SharedFrontier.open(FrontierOptions(tmp_path), {"REDIS_URL": running_server.url})
    )


def fill(frontier, client):
    puts = [(Table.CRAWL, "rules", b"deny"), (Table.SEEDS, "http://a/", b"")]
    adds = tasks("a", 3) + tasks("b", 1) + tasks("c", 1)
    _, b, c = sorted(take(frontier, puts=puts, adds=adds), key=lambda lease: lease.task)
    client.rpush("web:start_urls", "http://pushed/")
    ended = [Settlement(b, record=b"done"), Settlement(c, Fate.PARKED)]
    frontier.step(Step("w", settlements=ended, adds=tasks("d", 2) + tasks("e", 2), take=1))


@pytest.mark.parametrize("is_running", [False, True])
@pytest.mark.parametrize("lost", KEYS)
def test_any_lost_key_leads_to_a_rebuild_with_the_same_rules(connect, client, lost, is_running):
    with connect() as frontier:
        fill(frontier, client)
        assert {key.decode().removeprefix("freshdex:web:") for key in client.scan_iter()} >= set(
            KEYS
        )
        client.delete(f"freshdex:web:{lost}")
        if is_running:
            with pytest.raises(FrontierAwayError, match="lost one of the crawl's keys"):
                take(frontier, adds=tasks("a", 4))
    with connect() as frontier:
        assert frontier.table(Table.CRAWL) == {"rules": b"deny", NEEDS_REBUILD: b""}
        assert frontier.table(Table.SEEDS) == {"http://a/": b""}
        assert frontier.status()[:4] == (0, 0, 0, 0)
        reply = frontier.step(Step("new", adds=tasks("a", 3), take=1))
        assert frontier.status().seen == 3
        if lost != "seeds:w" and not is_running:  # a running worker holds its seeds itself
            assert reply.seeds == ["http://pushed/"]


def test_a_crawl_in_format_1_is_taken_over_whole(connect, client):
    with connect() as frontier:
        fill(frontier, client)
        before = frontier.status()[:4]
    totals = msgpack.unpackb(client.hget("freshdex:web:meta", "totals"))
    old = {name: n for name, n in totals.items() if name not in ("keys", "clock", "clock_offset")}
    client.hset("freshdex:web:meta", mapping={"format": 1, "totals": msgpack.packb(old)})
    client.delete("freshdex:web:copy:crawl", "freshdex:web:copy:seeds")
    with connect() as frontier:
        assert frontier.status()[:4] == before
    assert client.hgetall("freshdex:web:copy:crawl") == {b"rules": b"deny"}


@pytest.mark.parametrize("is_running", [False, True])
def test_a_crawl_that_loses_a_queue_ends_with_every_page(
    running_server, client, tmp_path, is_running
):
    def lose_the_queue(asked=None):
        client.delete(f"freshdex:web:queue:127.0.0.1:{site.port}")
        site.pages["/page/2"] = pages["/page/2"]
        return pages["/page/2"]

    pages = tree(30)
    shared = {"REDIS_URL": running_server.url, "CONCURRENT_REQUESTS": 1}
    with Site(pages | {"/unlinked": page("unlinked")}) as site:
        site.pages["/sitemap.xml"] = (
            f"<urlset><url><loc>{site.url('/unlinked')}</loc></url></urlset>"
        )
        if is_running:
            site.pages["/page/2"] = lose_the_queue
            done = crawl(tmp_path / "data", site, deny="/29", **shared)
        else:
            crawl(tmp_path / "data", site, deny="/29", CLOSESPIDER_PAGECOUNT=5, **shared)
            lose_the_queue()
            done = crawl(tmp_path / "data", **shared)
    assert "Rebuilding it from the corpus" in done.output
    assert done.paths(site) == {*pages, "/unlinked"} - {"/page/29"}
