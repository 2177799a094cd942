"""New versions, takedowns and tiers, with several coordinators on one cluster."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

import indexlib
from indexlib.search.cluster import background_reloader as reloader
from indexlib.search.cluster.remote_shards import ClusterShards
from indexlib.search.cluster.replica_manager import ReplicaManager
from indexlib.takedowns.log import Takedowns
from indexlib.versions.opening import open_version
from tests.support.corpora import add, page, tombstone
from tests.support.indexes import ids
from tests.support.serving import PATIENCE, eventually
from tests.support.sharded import build_web, comparable, under_load, url_of


@pytest.fixture(autouse=True)
def look_often(monkeypatch):
    monkeypatch.setattr(reloader, "POLL_SECONDS", 0.02)


def publish(data, edition):
    """Every page changes, so an answer that mixed two versions would show it."""
    add(data, *(page(url_of(n), f"page {n} of edition{edition}") for n in range(40)))
    indexlib.build(data, shards=4)


def versions_on(cluster):
    return {version for held in cluster.replicas().values() for version, _ in held}


def hold_up(monkeypatch, owner, name):
    """The next call waits. Gives the events that it has begun, and that it may go on."""
    begun, go_on, original = threading.Event(), threading.Event(), getattr(owner, name)

    def waiting(*arguments):
        if not begun.is_set():
            begun.set()
            assert go_on.wait(PATIENCE)
        return original(*arguments)

    monkeypatch.setattr(owner, name, waiting)
    return begun, go_on


def test_every_answer_during_swaps_is_whole_and_of_one_version(cluster, tmp_path):
    publish(tmp_path, 1)
    with indexlib.open_index(tmp_path, cluster=cluster.address) as index:
        with under_load(index, ["page"], k=40) as load:
            for edition in (2, 3):
                publish(tmp_path, edition)
                eventually(lambda edition=edition: index.version == edition)
                load.wait_for_more()
        eventually(lambda: versions_on(cluster) == {3})
    assert {answer.version for answer in load.answers} == {1, 2, 3}
    for answer in load.answers:
        assert (answer.coverage, len(answer.hits)) == (1, 40)
        assert all(hit.snippet.endswith(f"edition{answer.version}") for hit in answer.hits)
    eventually(lambda: not versions_on(cluster))


def test_a_query_in_flight_ends_on_its_own_version(cluster, tmp_path, monkeypatch):
    publish(tmp_path, 1)
    with (
        indexlib.open_index(tmp_path, cluster=cluster.address) as index,
        ThreadPoolExecutor() as pool,
    ):
        ranked, go_on = hold_up(monkeypatch, ClusterShards, "hits")
        slow = pool.submit(index.search, "edition1", k=40)
        assert ranked.wait(PATIENCE)
        publish(tmp_path, 2)
        eventually(lambda: index.search("edition2").total == 40)
        assert versions_on(cluster) == {1, 2}
        go_on.set()
        answer = slow.result()
        assert (answer.version, answer.coverage, len(answer.hits)) == (1, 1, 40)
        eventually(lambda: versions_on(cluster) == {2})


def test_queries_and_takedowns_go_on_while_a_version_loads(cluster, tmp_path, monkeypatch):
    publish(tmp_path, 1)
    with indexlib.open_index(tmp_path, cluster=cluster.address) as index:
        loading, go_on = hold_up(monkeypatch, ReplicaManager, "deploy")
        publish(tmp_path, 2)
        assert loading.wait(PATIENCE)
        Takedowns(tmp_path).add(url_of(1))
        eventually(lambda: index.search("edition1").total == 39)
        go_on.set()
        eventually(lambda: index.version == 2)
        assert index.search("edition2").total == 39


def test_a_version_that_cannot_load_leaves_the_last_one_answering(
    cluster, tmp_path, caplog, monkeypatch
):
    publish(tmp_path, 1)
    with indexlib.open_index(tmp_path, cluster=cluster.address) as index:
        _, go_on = hold_up(monkeypatch, ReplicaManager, "deploy")
        publish(tmp_path, 2)
        with open_version(tmp_path) as version:
            version.path(version.manifest.segments[0].data).write_bytes(b"cut short")
        go_on.set()
        eventually(lambda: "searching as before" in caplog.text)
        assert index.search("edition1").total == 40
        indexlib.build(tmp_path, full=True)
        eventually(lambda: index.search("edition2").total == 40)


def test_coordinators_agree_on_places_and_takedowns_and_leave_alone(cluster, web):
    with indexlib.open_index(web, cluster=cluster.address) as first:
        places = cluster.replicas()
        with indexlib.open_index(web, cluster=cluster.address) as second:
            assert cluster.replicas() == {name: sorted(held * 2) for name, held in places.items()}
            Takedowns(web).add(url_of(399))
            for index in (first, second):
                eventually(lambda index=index: not index.search("only399").hits)
                assert index.find(url_of(399)) is None
            Takedowns(web).remove(url_of(399))
        eventually(lambda: cluster.replicas() == places)
        eventually(lambda: ids(first.search("only399")) == [url_of(399)])
    with pytest.raises(indexlib.UsageError, match="Open it again"):
        second.search("page")


def test_one_shard_and_then_none(cluster, tmp_path):
    build_web(tmp_path, 3)
    with indexlib.open_index(tmp_path, cluster=cluster.address, replicas=5) as index:
        assert cluster.replicas() == {"a": [(1, 0)], "b": [(1, 0)]}
        assert index.search("page").total == 3
        add(tmp_path, *(tombstone(url_of(number)) for number in range(3)))
        indexlib.build(tmp_path)
        eventually(lambda: index.version == 2)
        answer = index.search("page", facets=True)
        assert (answer.total, answer.total_is_exact, answer.coverage) == (0, True, 1)
        assert index.complete("pa") == []


def test_the_best_tier_has_more_replicas_and_answers_alone_if_it_can(cluster, tmp_path):
    build_web(tmp_path, 400, shards=4, tiers=True)
    with (
        indexlib.open_index(tmp_path) as alone,
        indexlib.open_index(tmp_path, cluster=cluster.address) as index,
    ):
        held = sorted(shard for held in cluster.replicas().values() for _, shard in held)
        assert held == [0, 0, 1, 2, 3]
        common = index.search("page")
        assert (common.coverage, common.total, common.total_is_exact) == (0.25, 100, False)
        ranks = sorted(alone.document(number).pagerank for number in range(400))
        assert all(index.document(hit.number).pagerank >= ranks[300] for hit in common.hits)
        for query, options in [
            ("mut", {}),
            ("page", {"k": 150}),
            ("page", {"exact_total": True}),
            ("page mut", {"match": "any"}),
        ]:
            expected = alone.search(query, **options)
            assert comparable(index.search(query, **options)) == comparable(expected)
