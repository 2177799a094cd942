import sqlite3
import time
from contextlib import ExitStack, closing

import pytest

from crawler.frontier.contract import FrontierOptions, Release, Step
from crawler.frontier.local import LocalFrontier
from indexlib.errors import DamagedError, FreshdexError, TooNewError
from tests.support.frontier_contract import FrontierContract, take, tasks


@pytest.fixture
def open_frontier(tmp_path):
    with ExitStack() as stack:
        yield lambda **options: stack.enter_context(
            closing(LocalFrontier(FrontierOptions(tmp_path, **options)))
        )


class TestContract(FrontierContract):
    pass


def test_the_leases_of_a_dead_process_return_at_once(open_frontier):
    dead = open_frontier()
    (buffered,) = take(dead, adds=tasks("a", 2))
    assert take(dead, releases=[Release(buffered, connections=2)])
    dead.close()
    assert [lease.deaths for lease in take(open_frontier())] == [0, 1]


def test_a_clock_that_was_set_back_prolongs_no_wait(open_frontier, monkeypatch):
    tomorrow = time.time() + 86_400
    with monkeypatch.context() as clock, closing(open_frontier()) as earlier:
        clock.setattr(time, "time", lambda: tomorrow)
        (lease,) = take(earlier, adds=tasks("a", 2))
        take(earlier, releases=[Release(lease, wait=600)])
    (host,) = open_frontier().status().hosts
    assert 400 < host.ready_in <= 601


def test_a_second_crawl_is_refused_but_a_reader_is_not(open_frontier):
    open_frontier().step(Step("w", adds=tasks("a", 3)))
    with pytest.raises(FreshdexError, match="Another crawl is running"):
        open_frontier()
    assert open_frontier(read_only=True).status().queued == 3


def test_reading_creates_nothing(open_frontier, tmp_path):
    assert open_frontier(read_only=True).status().seen == 0
    assert list(tmp_path.iterdir()) == []


def test_a_later_format_and_a_damaged_file_are_told_apart(open_frontier, tmp_path):
    open_frontier().close()
    path = tmp_path / "frontier" / "frontier.sqlite"
    with closing(sqlite3.connect(path)) as sql:
        sql.execute("PRAGMA user_version = 99")
    with pytest.raises(TooNewError):
        open_frontier()
    path.write_bytes(b"not a database" * 100)
    with pytest.raises(DamagedError, match="rebuilds it from the corpus"):
        open_frontier()
