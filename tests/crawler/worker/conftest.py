from contextlib import closing

import pytest

from crawler.frontier.opening import open_frontier
from tests.support.redis_server import RedisServer


@pytest.fixture(params=["embedded", "redis"])
def frontier(request, tmp_path):
    with RedisServer(tmp_path / "redis") as server:
        url = server.url if request.param == "redis" else None
        with closing(open_frontier({"DATA_DIR": tmp_path, "REDIS_URL": url})) as frontier:
            yield frontier
