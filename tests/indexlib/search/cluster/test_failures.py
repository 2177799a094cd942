"""Workers die, freeze and come back while queries run."""

import os
from contextlib import contextmanager

import pytest

import indexlib
from indexlib.errors import OutOfTimeError
from indexlib.query import deadline
from indexlib.search.cluster import workers
from indexlib.search.cluster.deployment import Deployment
from indexlib.search.cluster.remote_shards import ClusterShards
from indexlib.segment.file import SegmentFile
from indexlib.takedowns.log import Takedowns
from indexlib.versions.opening import open_version
from tests.support.corpora import WORDS, add, page, prose
from tests.support.dask_cluster import DaskCluster
from tests.support.indexes import ids
from tests.support.serving import eventually
from tests.support.sharded import comparable, under_load, url_of

ALL_FOUR = [(1, shard) for shard in range(4)]


@contextmanager
def nothing_placed(monkeypatch):
    """Replicas load in milliseconds here; this holds the gap open."""
    with monkeypatch.context() as patch:
        patch.setattr(Deployment, "reconcile", lambda *_: None)
        yield


def share_held(data, replicas):
    with open_version(data) as version:
        held = {shard for _, shard in replicas}
        segments = version.manifest.segments
        return (
            sum(segment.live for segment in segments if segment.shard in held)
            / version.manifest.live
        )


def test_with_two_replicas_a_killed_worker_fails_no_query(cluster, web):
    with indexlib.open_index(web) as alone:
        expected = {word: comparable(alone.search(word)) for word in WORDS}
    with indexlib.open_index(web, cluster=cluster.address, replicas=2) as index:
        assert cluster.replicas() == {"a": ALL_FOUR, "b": ALL_FOUR}
        with under_load(index, WORDS) as load:
            cluster.kill("a")
            load.wait_for_more()
        cluster.have_workers("a", "b")
        eventually(lambda: cluster.replicas()["a"] == ALL_FOUR)
    assert all(comparable(answer) == expected[answer.query] for answer in load.answers)


def test_with_one_replica_answers_are_partial_and_then_recover(cluster, web, monkeypatch):
    Takedowns(web).add("http://s0.test/", prefix=True)
    with (
        indexlib.open_index(web) as alone,
        indexlib.open_index(web, cluster=cluster.address) as index,
    ):
        before = cluster.replicas()
        assert [len(held) for held in before.values()] == [2, 2]
        with under_load(index, WORDS[:50]) as load:
            with nothing_placed(monkeypatch):
                cluster.kill("a")
                load.wait_for_more()
                partial = index.search("page", k=400)
                index.search(WORDS[60])
                lost = next(h for h in alone.search("page", k=400).hits if h.id not in ids(partial))
                for call, argument in [
                    ("top", "page"),
                    ("find", lost.id),
                    ("document", lost.number),
                ]:
                    with pytest.raises(indexlib.FreshdexError, match="no replica of shard"):
                        getattr(index, call)(argument)
            eventually(lambda: index.search("page").coverage == 1)
        assert partial.coverage == share_held(web, before["b"]) < 1
        assert len(partial.hits) == partial.total > 0
        assert not partial.total_is_exact
        # Counts from the gap were not kept, and the new replicas have the takedowns.
        for query in ["page", WORDS[60]]:
            assert comparable(index.search(query, k=400)) == comparable(alone.search(query, k=400))
        expected = {word: comparable(alone.search(word)) for word in WORDS[:50]}
        for answer in load.answers:
            assert answer.coverage < 1 or comparable(answer) == expected[answer.query]

        cluster.have_workers("a", "b")
        eventually(lambda: cluster.replicas() == before)


def test_a_shard_lost_between_ranking_and_fetching_leaves_no_silent_gap(cluster, web, monkeypatch):
    hits = ClusterShards.hits

    def kill_first(*call):
        if "a" in cluster.workers:
            cluster.kill("a")
        return hits(*call)

    with indexlib.open_index(web, cluster=cluster.address) as index, nothing_placed(monkeypatch):
        left = share_held(web, cluster.replicas()["b"])
        monkeypatch.setattr(ClusterShards, "hits", kill_first)
        answer = index.search("page", k=100)
    assert (answer.coverage, len(answer.hits)) == (left, 100)


def test_a_frozen_replica_is_overtaken_by_the_other(cluster, web, monkeypatch):
    monkeypatch.setattr(workers, "SILENT_SECONDS", 600)
    with indexlib.open_index(web, cluster=cluster.address, replicas=2) as index:
        with cluster.frozen("a"):
            answers = [index.search(word) for word in WORDS[:10]]
        assert {answer.coverage for answer in answers} == {1}


def test_a_frozen_shard_is_left_out_at_the_deadline(cluster, web, monkeypatch):
    monkeypatch.setattr(workers, "SILENT_SECONDS", 600)
    with indexlib.open_index(web, cluster=cluster.address) as index:
        left = share_held(web, cluster.replicas()["b"])
        with cluster.frozen("a"):
            eventually(lambda: index.search("page", deadline=0.3).coverage == left)
            assert index.search("page", deadline=0.3).timed_out
        assert index.search("page").coverage == 1


def test_the_deadline_travels_to_the_shards(cluster, web):
    query = " OR ".join(f"only{number}" for number in range(300))
    with indexlib.open_index(web, cluster=cluster.address) as index:
        shards = index._reloader.snapshot().shards
        # The coordinator would wait for long, so it is a shard that gives up.
        with deadline.within(0), pytest.raises(OutOfTimeError):
            shards.frequencies(query.split())
        late = index.search(query, deadline=0)
        assert late.timed_out and not late.total_is_exact
        whole = index.search(query, deadline=600)
        assert (whole.timed_out, whole.total) == (False, 300)


def test_a_silent_workers_shards_are_placed_again(cluster, web, monkeypatch):
    monkeypatch.setattr(workers, "SILENT_SECONDS", 1)
    with indexlib.open_index(web, cluster=cluster.address) as index:
        before = cluster.replicas()
        with cluster.frozen("a"):
            eventually(lambda: index.search("page").coverage == 1)
            eventually(lambda: cluster.replicas()["b"] == ALL_FOUR)
        eventually(lambda: cluster.replicas() == before)


def test_the_coordinator_outlives_its_scheduler(web, tmp_path, monkeypatch):
    monkeypatch.setattr("indexlib.cluster.CONNECT_SECONDS", 3)
    with DaskCluster(tmp_path) as cluster:
        cluster.have_workers("a")
        with indexlib.open_index(web, cluster=cluster.address) as index:
            cluster.scheduler.kill()
            cluster.kill("a")
            eventually(lambda: index._reloader._replica_manager._client.status == "closed")
            nothing = index.search("page")
            assert (nothing.coverage, nothing.hits, nothing.total_is_exact) == (0, [], False)
            cluster.start_scheduler()
            cluster.start_worker("b")
            eventually(lambda: index.search("page").coverage == 1)


def test_a_shard_that_no_worker_can_load_is_an_error(cluster, web):
    with open_version(web) as version:
        version.path(version.manifest.segments[-1].data).unlink()
    with pytest.raises(indexlib.FreshdexError, match=r"can't load shard 3: .* is missing"):
        indexlib.open_index(web, cluster=cluster.address)
    eventually(lambda: cluster.replicas() == {"a": [], "b": []})


def test_a_damaged_replica_is_left_out_and_loaded_again(cluster, tmp_path, caplog):
    add(tmp_path, *(page(url_of(n), f"page {prose(n, 2000)}") for n in range(80)))
    indexlib.build(tmp_path, shards=2)
    with open_version(tmp_path) as version:
        path = version.path(version.manifest.segments[0].data)
    sections = SegmentFile(path).sections.items()
    _, start, size = max((s for name, s in sections if "stored" in name), key=lambda s: s[2])

    def flip():
        with path.open("r+b") as file:
            byte = os.pread(file.fileno(), 1, start + size // 2)[0]
            os.pwrite(file.fileno(), bytes([byte ^ 1]), start + size // 2)

    flip()
    with indexlib.open_index(tmp_path, cluster=cluster.address) as index:
        answer = index.search("page", k=80)
        assert len(answer.hits) == 80 * answer.coverage < 80
        assert path.name in caplog.text
        flip()
        eventually(lambda: len(index.search("page", k=80).hits) == 80)
