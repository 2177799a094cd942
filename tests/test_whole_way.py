"""Every part on its own process: two crawlers on Redis, a bucket, a Dask cluster and a server."""

from tests.support.buckets import s3_server
from tests.support.dask_cluster import DaskCluster
from tests.support.host_farm import HostFarm, article, tree
from tests.support.redis_server import RedisServer
from tests.support.serving import eventually, freshdex, running
from tests.support.workers import FULL_SPEED, Workers

HOSTS, PAGES = 4, 12


def test_from_a_shared_crawl_to_a_search_over_http(tmp_path, monkeypatch):
    def pages(host, request):
        """Beside each site, a chain of pages goes on until both crawlers have had a share."""
        name = request.path[1:]
        if not name.startswith("wait") or {"one", "two"} <= {each.agent for each in farm.log}:
            return tree(PAGES)(host, request)
        return article(f"Waiting {host} {name}", [f"/wait{int(name[4:]) + 1}"])

    with (
        s3_server(tmp_path) as s3,
        RedisServer(tmp_path / "redis") as redis,
        DaskCluster(tmp_path) as cluster,
        HostFarm(pages, HOSTS, latency=0.02) as farm,
        Workers(tmp_path, REDIS_URL=redis.url, CONCURRENT_REQUESTS=1, **FULL_SPEED) as crawlers,
    ):
        monkeypatch.setenv("FRESHDEX_STORE_URL", s3.new_bucket())
        seeds = [url + path for url in farm.urls for path in ("", "wait0")]
        # Each has a data folder of its own: they share only Redis and the bucket.
        started = [
            crawlers.start(seeds=seeds, USER_AGENT=name, DATA_DIR=tmp_path / name)
            for name in ("one", "two")
        ]
        for crawler in started:
            crawler.finish()
        assert {each.agent for each in farm.log} == {"one", "two"}

        cluster.have_workers("a", "b")
        on_cluster = ["--cluster", cluster.address]
        freshdex("build", "--shards", 4, "--data", tmp_path / "builder", *on_cluster)
        with running("serve", "--replicas", 2, "--data", tmp_path / "front", *on_cluster) as server:
            crawled = {f"{url}{name}" for url in farm.urls for name in ["", *range(PAGES)]}
            eventually(lambda: {*server.found("title:host", k=100)} == crawled)
            wanted = f"{farm.urls[2]}7"
            eventually(lambda: server.found('"host 2 page 7"') == [wanted])
            assert [len(held) for held in cluster.replicas().values()] == [4, 4]

            freshdex("remove", wanted, "--data", tmp_path / "builder")
            eventually(lambda: {*server.found("title:host", k=100)} == crawled - {wanted})
    assert not [*tmp_path.glob("*/corpus"), *tmp_path.glob("*/index")]
    assert [*tmp_path.glob("front/copies/*")]
