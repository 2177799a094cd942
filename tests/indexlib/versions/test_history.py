import json

import pytest

from indexlib.errors import NoIndexError
from indexlib.indexing.build import build
from indexlib.maintenance.checking import check
from indexlib.sources.editing import add_source
from indexlib.versions.history import list_versions
from indexlib.versions.opening import open_version
from tests.support.corpora import add, command, found, page, prose, tombstone

A, B, C, D = (f"http://a.test/{name}" for name in "abcd")


@pytest.fixture
def data(tmp_path):
    add(tmp_path, page(A), page(B), page(C))
    build(tmp_path)
    add(tmp_path, page(B, "page changed"), tombstone(C), page(D))
    build(tmp_path)
    return tmp_path


def kept(data):
    return [summary.version for summary in list_versions(data)]


def test_diff(data, capsys):
    assert json.loads(command(capsys, data, "diff", 1, 2, "--json")[1]) == {
        "from": 1,
        "to": 2,
        "added": [D],
        "changed": [B],
        "removed": [C],
    }
    assert command(capsys, data, "diff", 2, 1)[1].splitlines()[:3] == [f"+ {C}", f"~ {B}", f"- {D}"]


def test_rollback_and_on_again(data, capsys):
    assert command(capsys, data, "rollback")[0] == 0
    assert set(found(data)) == {A, B, C}
    listed = json.loads(command(capsys, data, "versions", "--json")[1])
    assert [(each["version"], each["current"]) for each in listed] == [(1, True), (2, False)]
    assert "nothing to roll back to" in command(capsys, data, "rollback")[2]
    assert build(data).version == 3
    assert set(found(data)) == set(found(data, version=2)) == {A, B, D}


def test_status(data, capsys):
    add(data, page(A, "newer"))
    status = json.loads(command(capsys, data, "status", "--json")[1])
    corpus, index = status["corpus"], status["index"]
    assert (corpus["documents"], corpus["tombstones"], corpus["superseded"]) == (3, 1, 3)
    assert (index["version"], index["documents"], index["unread_chunks"]) == (2, 3, 1)
    assert "run `freshdex build`" in command(capsys, data, "status")[1]


def test_status_counts_only_what_can_be_shown(tmp_path, capsys):
    urls = ["http://a.test/1", "http://a.test/2", "http://a.test/old", "http://b.test/"]
    add(tmp_path, *(page(url, prose(url, 30), depth=1) for url in urls))
    add_source(tmp_path, {"name": "all", "seeds": ["http://a.test/", urls[3]], "deny": ["old"]})
    build(tmp_path)
    command(capsys, tmp_path, "remove", urls[0])
    status = json.loads(command(capsys, tmp_path, "status", "--json")[1])
    counts = [status["corpus"][name] for name in ("documents", "excluded", "taken_down")]
    assert counts == [2, 1, 1] and status["corpus"]["tombstones"] == 0
    counts = [status["index"][name] for name in ("documents", "by_source", "by_host")]
    assert counts == [2, {"all": 2}, {"a.test": 1, "b.test": 1}]
    assert "Hosts      1  a.test\n           1  b.test" in command(capsys, tmp_path, "status")[1]


def test_retention_never_takes_a_version_from_under_a_reader(data, monkeypatch):
    monkeypatch.setenv("FRESHDEX_KEEP_VERSIONS", "2")
    with open_version(data, 1) as reader:
        build(data, full=True)
        build(data, full=True)
        assert kept(data) == [1, 3, 4]
        assert all(reader.path(file).exists() for file in reader.manifest.files())
    build(data, keep=1)
    assert kept(data) == [4]
    with open_version(data) as current:
        assert len([*(data / "index/files").iterdir()]) == len([*current.manifest.files()])
    assert not check(data).problems


def test_a_version_that_is_not_kept_is_refused_with_those_that_are(data):
    with pytest.raises(NoIndexError, match=r"version 9.*1, 2"):
        open_version(data, 9)


@pytest.mark.parametrize("words", [["rollback"], ["diff", 1, 2]])
def test_no_index_yet(tmp_path, capsys, words):
    status, _, error = command(capsys, tmp_path, *words)
    assert status == 1
    assert "Run `freshdex build`" in error


@pytest.mark.parametrize("name", ["status", "versions", "check", "compact"])
def test_an_empty_folder_is_no_error_and_stays_empty(tmp_path, capsys, name):
    assert command(capsys, tmp_path, name)[0] == 0
    assert not [*tmp_path.iterdir()]
