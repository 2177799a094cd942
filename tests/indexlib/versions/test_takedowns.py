from concurrent.futures import ThreadPoolExecutor

import pytest

from indexlib.corpus.reader import read_corpus
from indexlib.indexing.build import build
from indexlib.upkeep.removal import take_down
from indexlib.versions import takedowns
from indexlib.versions.history import rollback
from indexlib.versions.takedowns import Takedowns
from tests.support.corpora import add, command, found, page, tombstone

SECRET, OTHER, PUBLIC = "http://a.test/hr/pay", "http://a.test/hr/leave", "http://a.test.org/"


@pytest.fixture
def data(tmp_path):
    add(tmp_path, page(SECRET), page(OTHER), page(PUBLIC))
    build(tmp_path)
    return tmp_path


def visible(data):
    urls = set(found(data))
    assert urls == set(read_corpus(data, ["url"])["url"].to_pylist())
    return urls


def test_a_removal_survives_recrawl_rebuild_and_rollback(data, capsys):
    assert command(capsys, data, "remove", "A.test/hr/pay?utm_source=x")[1] == f"Removed {SECRET}\n"
    assert visible(data) == {OTHER, PUBLIC}
    assert "taken down" in command(capsys, data, "get", SECRET)[2]
    add(data, page(SECRET, "page again"))
    build(data, full=True)
    assert visible(data) == {OTHER, PUBLIC}
    assert SECRET not in command(capsys, data, "diff", 1, 2)[1]
    rollback(data)
    assert visible(data) == {OTHER, PUBLIC}
    assert command(capsys, data, "restore", SECRET)[0] == 0
    assert visible(data) == {SECRET, OTHER, PUBLIC}


@pytest.mark.parametrize("prefix", ["http://a.test", "http://a.test/hr/", "a.test"])
def test_a_prefix(data, capsys, prefix):
    command(capsys, data, "remove", prefix, "--prefix")
    assert visible(data) == {PUBLIC}
    status, _, error = command(capsys, data, "restore", SECRET)
    assert (status, "still hidden" in error) == (1, True)
    assert command(capsys, data, "restore", prefix, "--prefix")[0] == 0
    assert len(visible(data)) == 3


def test_a_page_can_be_removed_before_it_is_crawled(data):
    take_down(data, "b.test/later")
    add(data, page("http://b.test/later"))
    build(data)
    assert len(visible(data)) == 3


@pytest.mark.parametrize("typed", ["report 7", "http://b.test/7"])
def test_an_imported_row_is_removed_by_id_or_by_url(data, typed):
    add(data, page("http://b.test/7", id="report 7", has_own_id=True))
    build(data)
    take_down(data, typed)
    assert len(visible(data)) == 3


def test_a_page_counts_as_purged_until_it_is_restored(data, capsys):
    take_down(data, SECRET)
    assert not Takedowns(data).is_purged(SECRET)
    command(capsys, data, "compact", "--purge")
    assert Takedowns(data).is_purged(SECRET)
    command(capsys, data, "restore", SECRET)
    assert not Takedowns(data).is_purged(SECRET)


def test_an_empty_prefix_is_refused(data, capsys):
    assert command(capsys, data, "remove", " ", "--prefix")[0] == 2


def test_writers_at_once_lose_nothing_and_leave_few_files(tmp_path):
    watcher = Takedowns(tmp_path)
    ids = [f"d{number}" for number in range(60)]
    with ThreadPoolExecutor(4) as pool:
        [*pool.map(lambda id_: Takedowns(tmp_path).add(id_), ids)]
    assert watcher.has_changed()
    watcher.reload()
    assert (watcher.exact, watcher.has_changed()) == (set(ids), False)
    assert len([*(tmp_path / "takedowns").iterdir()]) <= 20


def test_a_later_change_wins_even_on_a_clock_that_is_behind(tmp_path, monkeypatch):
    Takedowns(tmp_path).add(SECRET)
    monkeypatch.setattr(takedowns.time, "time_ns", lambda: 10**9)
    assert Takedowns(tmp_path).remove(SECRET)
    assert not Takedowns(tmp_path).hides(SECRET)


@pytest.mark.parametrize(
    ("path", "warning"),
    [
        ("typo", "no such page"),
        ("old", f"redirects to {SECRET}"),
        ("long-copy", f"copy of {SECRET}"),
    ],
)
def test_a_removal_that_hides_no_result_says_so(data, capsys, path, warning):
    copy = page("http://a.test/long-copy", f"page at {SECRET}")
    add(data, tombstone("http://a.test/old", SECRET), copy)
    build(data)
    status, _, error = command(capsys, data, "remove", f"http://a.test/{path}")
    assert (status, warning in error) == (0, True)


def test_removing_a_page_that_has_copies_says_so(data, capsys):
    add(data, page("http://a.test/long-copy", f"page at {SECRET}"))
    build(data)
    assert "stands for 1 other URL" in command(capsys, data, "remove", SECRET)[2]


def test_checking_a_folder_that_is_not_there_fails(tmp_path, capsys):
    status, _, error = command(capsys, tmp_path / "typo", "check")
    assert (status, "no folder" in error) == (1, True)
