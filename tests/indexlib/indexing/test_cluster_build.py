import os
import random
import shutil
import signal
import socket

import pytest

from indexlib import cluster
from indexlib.errors import FreshdexError
from indexlib.indexing.build import build
from indexlib.indexing.graph.ranks import load_ranks
from indexlib.maintenance.checking import check
from indexlib.sources.editing import add_source
from tests.support.corpora import add, answers, found, page, random_record

URLS = [f"http://s{number % 3}.test/{number}" for number in range(300)]


@pytest.fixture(scope="module")
def client():
    with cluster.connect("local:2") as connected:
        yield connected


@pytest.fixture(scope="module")
def one_machine(tmp_path_factory):
    data, rng = tmp_path_factory.mktemp("one-machine"), random.Random(0)
    for _ in range(4):
        add(data, *(random_record(rng, len(URLS)) for _ in range(120)))
    build(data)
    return data


def assert_same(data, one_machine):
    assert answers(data) == answers(one_machine)
    assert [*load_ranks(data).pagerank(URLS)] == [*load_ranks(one_machine).pagerank(URLS)]
    assert not check(data).problems


def test_everything_listens_on_loopback_only(client):
    def addresses():
        import psutil

        listening = [c for c in psutil.Process().net_connections() if c.status == "LISTEN"]
        return {connection.laddr.ip for connection in listening}

    assert set().union(addresses(), *client.run(addresses).values()) == {cluster.LOOPBACK}


def test_four_shards_on_two_workers_equal_one_machine(tmp_path, client, one_machine):
    shutil.copytree(one_machine / "corpus", tmp_path / "corpus")
    assert build(tmp_path, shards=4, cluster=client.scheduler.address).chunks == 4
    assert_same(tmp_path, one_machine)


def test_an_incremental_build_with_tiers_equals_one_machine(tmp_path, client, one_machine):
    for chunk in sorted(one_machine.glob("corpus/pages/*")):
        (tmp_path / "corpus/pages").mkdir(parents=True, exist_ok=True)
        shutil.copy(chunk, tmp_path / "corpus/pages")
        if len([*tmp_path.glob("corpus/pages/*")]) == 3:
            build(tmp_path, shards=2, tiers=True, threads=3)
    assert build(tmp_path, cluster=client.scheduler.address).indexed < len(URLS) // 2
    assert_same(tmp_path, one_machine)


def test_a_cluster_build_follows_the_sources(tmp_path, client):
    add(tmp_path, *(page(url, depth=1) for url in URLS[:3]))
    add_source(tmp_path, {"name": "all", "seeds": URLS[:1], "scope": "web", "deny": ["s1"]})
    build(tmp_path, cluster=client.scheduler.address)
    assert set(found(tmp_path, "source:all")) == {URLS[0], URLS[2]}


def test_a_killed_worker_only_delays_the_build(tmp_path, client, one_machine):
    shutil.copytree(one_machine / "corpus", tmp_path / "corpus")
    killed = []

    def kill_the_busier_worker(stage, *_):
        if stage == "Indexing" and not killed:
            held = client.has_what()
            killed.append(client.run(os.getpid)[max(held, key=lambda worker: len(held[worker]))])
            os.kill(killed[0], signal.SIGKILL)

    build(tmp_path, shards=4, cluster=client.scheduler.address, progress=kill_the_busier_worker)
    assert killed
    assert_same(tmp_path, one_machine)


def test_a_scheduler_that_is_not_there(one_machine, monkeypatch):
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 0.3)
    with socket.socket() as closed:
        closed.bind((cluster.LOOPBACK, 0))
        with pytest.raises(FreshdexError, match="dask scheduler"):
            build(one_machine, cluster=f"tcp://{cluster.LOOPBACK}:{closed.getsockname()[1]}")


def test_a_build_that_loses_every_worker_gives_up(tmp_path, monkeypatch):
    add(tmp_path, page(URLS[0]))
    with cluster.connect("local:1") as lone:
        monkeypatch.setattr(cluster, "WORKER_SECONDS", 0.5)

        def end_the_worker(*_):
            for worker in lone.cluster.workers.values():
                lone.cluster.sync(worker.close)

        with pytest.raises(FreshdexError, match="has had no worker"):
            build(tmp_path, cluster=lone.scheduler.address, progress=end_the_worker)
    assert build(tmp_path).documents == 1
