import pytest

from tests.support.dask_cluster import DaskCluster
from tests.support.sharded import build_web


@pytest.fixture(scope="module")
def shared_cluster(tmp_path_factory):
    with DaskCluster(tmp_path_factory.mktemp("dask")) as cluster:
        yield cluster


@pytest.fixture
def cluster(shared_cluster):
    """Two workers, "a" and "b", whatever the last test did to them."""
    shared_cluster.have_workers("a", "b")
    return shared_cluster


@pytest.fixture
def web(tmp_path):
    """A data folder with 400 pages in four shards."""
    return build_web(tmp_path / "data", 400, shards=4)
