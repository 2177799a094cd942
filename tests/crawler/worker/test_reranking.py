"""Ordering the queues by PageRank while the crawl goes on, on real frontiers with a fake clock."""

import threading
import time

import indexlib
from crawler.frontier.contract import Settlement, Step
from crawler.frontier.records import UrlMeta
from crawler.worker.modes.reranking import Reranker
from indexlib.indexing.graph.ranks import Ranks
from indexlib.storage import open_store
from tests.support.corpora import add, page

QUEUED = [f"http://h/{number}" for number in range(5_000)]
CITED = QUEUED[-1]


def fetch_one(frontier):
    (lease,) = frontier.step(Step("w", take=1)).leases
    frontier.step(Step("w", settlements=[Settlement(lease)]))
    return lease.task.url


def test_fetching_goes_on_while_ranks_are_read_and_applied(frontier, tmp_path, monkeypatch):
    may_read, lookups = threading.Event(), []
    estimate, pagerank = Ranks._estimate, Ranks.pagerank

    def slow_estimate(ranks):
        assert threading.current_thread() is not threading.main_thread()
        assert may_read.wait(60)
        return estimate(ranks)

    def noted_pagerank(ranks, urls, **options):
        lookups.extend(urls)
        return pagerank(ranks, urls, **options)

    monkeypatch.setattr(Ranks, "_estimate", slow_estimate)
    monkeypatch.setattr(Ranks, "pagerank", noted_pagerank)
    add(
        tmp_path, page("http://h/a", links=["http://h/b", CITED]), page("http://h/b", links=[CITED])
    )
    indexlib.build(tmp_path)
    frontier.step(Step("w", adds=[UrlMeta(depth=1).task(url) for url in QUEUED]))
    reranker, now, fetched, slices = Reranker(frontier, "w", open_store(tmp_path)), 0.0, [], []

    for _ in range(3):
        now += reranker.tick(now)
        fetched.append(fetch_one(frontier))
    assert (fetched, lookups) == (QUEUED[:3], [])
    may_read.set()
    while (pause := reranker.tick(now)) < 1:
        now += pause
        if lookups:
            slices.append(len(lookups))
            lookups.clear()
            fetched.append(fetch_one(frontier))
        else:
            time.sleep(0.01)

    assert len(slices) >= 3
    assert max(slices) <= 2_000
    assert CITED in [*fetched, fetch_one(frontier)]
    assert len(set(fetched)) == len(fetched)
    reranker.tick(now + pause)
    assert not lookups  # one build orders the queues once
