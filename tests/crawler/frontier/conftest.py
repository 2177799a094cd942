import pytest

from tests.support.redis_server import RedisServer


@pytest.fixture(scope="module")
def running_server(tmp_path_factory):
    with RedisServer(tmp_path_factory.mktemp("redis")) as server:
        yield server


@pytest.fixture
def client(running_server):
    with running_server.client() as client:
        client.flushall()
        yield client
