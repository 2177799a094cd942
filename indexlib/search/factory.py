"""`open_index`, which chooses between shards in this process and shards on a cluster."""

from functools import partial

from indexlib.ranking.weights import Weights
from indexlib.search.index import Index, checked_count
from indexlib.search.reloader import Reloader
from indexlib.search.shard.local import DEFAULT_CACHE_BYTES, LocalShards
from indexlib.storage.store import DataFolder


def open_index(
    data: DataFolder = "data",
    version: int | None = None,
    *,
    cluster: str | None = None,
    replicas: int = 1,
    weights: Weights | None = None,
    cache_bytes: int = DEFAULT_CACHE_BYTES,
) -> Index:
    """Open the index of a data folder. It follows new versions unless `version` names one.

    `weights` override the folder's ranking.toml. `cache_bytes` bounds the cache of
    subexpressions; 0 turns it off. `cluster` is a Dask scheduler's address or `local:N`, whose
    workers then hold `replicas` copies of each shard.
    """
    if cluster is not None:
        from indexlib.search.cluster.background_reloader import BackgroundReloader
        from indexlib.search.cluster.cluster_index import ClusterIndex

        replicas = checked_count("replicas", replicas, least=1)
        return ClusterIndex(
            BackgroundReloader(data, version, weights, cluster, replicas, cache_bytes)
        )
    return Index(
        Reloader(data, version, weights, partial(LocalShards.open, cache_bytes=cache_bytes))
    )
