from concurrent.futures import ThreadPoolExecutor

import pytest

from indexlib.indexing.build import build
from indexlib.maintenance.compaction import compact
from indexlib.maintenance.removal import restore, take_down
from indexlib.storage import open_store
from indexlib.storage.sealed_json import write_json
from indexlib.takedowns import log as takedowns
from indexlib.takedowns.log import Takedowns
from indexlib.takedowns.visible import read_corpus
from indexlib.versions.history import rollback
from tests.support.corpora import add, command, found, page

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
    output = command(capsys, data, "remove", "A.test/hr/pay?utm_source=x")[1]
    assert output == f"Removed {SECRET}: 1 page hidden\n"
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


def test_changes_after_a_clock_that_was_ahead_still_win(data, monkeypatch):
    stale = Takedowns(data)
    with monkeypatch.context() as patch:
        patch.setattr(takedowns.time, "time_ns", lambda: 4 * 10**18)
        take_down(data, SECRET)
        compact(data, purge=True)
        restore(data, SECRET)
    stale.mark_refetched([SECRET])
    assert Takedowns(data).to_refetch == []
    take_down(data, SECRET)
    assert Takedowns(data).hides(SECRET)


@pytest.mark.parametrize("words", [["http://a.test/typo"], ["http://a.test/h", "--prefix"]])
def test_a_removal_that_hides_nothing_says_so(data, capsys, words):
    status, output, error = command(capsys, data, "remove", *words)
    assert status == 0 and "0 pages hidden" in output
    assert "no such page" in error or "matches no stored page" in error


@pytest.mark.parametrize(
    "words", [["https://a.test/hr/pay"], ["https://a.test/hr/pay", "--prefix"]]
)
def test_http_and_https_are_one(data, capsys, words):
    assert "1 page hidden" in command(capsys, data, "remove", *words)[1]
    add(data, page("https://a.test/hr/pay"))
    build(data)
    assert visible(data) == {OTHER, PUBLIC}
    command(capsys, data, "restore", SECRET, *words[1:])
    assert len(visible(data)) == 4


@pytest.mark.parametrize(
    ("prefix", "hidden"),
    [
        ("/hr", ["/hr", "/hr/", "/hr/a", "/hr?id=1", "/hr?id=1&x", "/hr?id=12"]),
        ("/hr/", ["/hr/", "/hr/a"]),
        ("/hr?", ["/hr?id=1", "/hr?id=1&x", "/hr?id=12"]),
        ("/hr?id=1", ["/hr?id=1", "/hr?id=1&x"]),
    ],
)
def test_a_prefix_ends_at_a_segment_also_in_a_purge(tmp_path, prefix, hidden):
    paths = {"/hr", "/hr/", "/hr/a", "/hr?id=1", "/hr?id=1&x", "/hr?id=12", "/hrothgar", "/hr.html"}
    add(tmp_path, *(page(f"http://a.test{path}") for path in paths))
    build(tmp_path)
    assert take_down(tmp_path, f"http://a.test{prefix}", prefix=True).hidden == len(hidden)
    others = {f"http://a.test{path}" for path in paths - {*hidden}}
    assert visible(tmp_path) == others
    assert compact(tmp_path, purge=True).purged == len(hidden)
    assert visible(tmp_path) == others


def test_a_prefix_of_ids_without_a_path_is_plain_text(data):
    add(data, *(page(None, id=id_, has_own_id=True) for id_ in ("memo1", "memo2", "note")))
    assert take_down(data, "memo", prefix=True).hidden == 2


def test_a_prefix_in_format_1_hides_what_it_hid_until_it_is_restored(data):
    change = [1, "hidden", "http://a.test/hr/p", True, True]
    write_json(open_store(data), "takedowns/old", 1, {"changes": [change]})
    build(data)
    assert visible(data) == {OTHER, PUBLIC}
    assert restore(data, "a.test/hr/p", prefix=True).restored == ["http://a.test/hr/p"]
    assert len(visible(data)) == 3


@pytest.mark.parametrize("is_prefix", [False, True])
def test_restoring_a_prefix_leaves_the_takedowns_below_it(data, capsys, is_prefix):
    take_down(data, SECRET, is_prefix)
    take_down(data, "http://a.test/hr/", prefix=True)
    output = command(capsys, data, "restore", "http://a.test/hr", "--prefix")[1]
    assert f"Still removed: {SECRET}" in output
    assert visible(data) == {OTHER, PUBLIC}


def test_checking_a_folder_that_is_not_there_fails(tmp_path, capsys):
    status, _, error = command(capsys, tmp_path / "typo", "check")
    assert (status, "no folder" in error) == (1, True)
