import json
import shutil

import pytest

from indexlib.corpus import locator
from indexlib.corpus.reader import latest_record
from indexlib.storage.local import FolderStore
from tests.support.corpora import add, command, page, tombstone

A = "https://a.test/kites"


class WatchedStore(FolderStore):
    def __init__(self, root):
        super().__init__(root)
        self.opened = []

    def open(self, name):
        self.opened.append(name)
        return super().open(name)


def test_a_lookup_opens_a_few_runs_and_one_chunk(tmp_path, monkeypatch):
    monkeypatch.setattr(locator, "_ROWS_PER_GROUP", 4)
    for number in range(24):
        add(tmp_path, page(f"{A}/{number}"), page(A, f"revision {number}"))
    for number in range(24):
        store = WatchedStore(tmp_path)
        assert latest_record(store, f"{A}/{number}")["url"] == f"{A}/{number}"
        assert sum("pages" in name for name in store.opened) == 1
        assert len(store.opened) <= 5
    assert latest_record(tmp_path, A)["text"] == "revision 23"
    assert latest_record(tmp_path, f"{A}/24") is None


def test_chunks_copied_in_from_another_folder_are_found(tmp_path):
    add(tmp_path / "one", page(A, "old"))
    add(tmp_path / "two", page(A, "new"))
    shutil.copytree(
        tmp_path / "two/corpus/pages", tmp_path / "one/corpus/pages", dirs_exist_ok=True
    )
    assert latest_record(tmp_path / "one", A)["text"] == "new"


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    folder = tmp_path_factory.mktemp("get")
    add(
        folder,
        page(A, "Red \x1b[31mkites", title="Kites\x07", body=b"\xff\x00raw"),
        tombstone("https://a.test/old", redirect_to=A),
        tombstone("https://a.test/gone"),
        tombstone("https://a.test/loop", redirect_to="https://a.test/loop"),
        {"id": "doc 7", "has_own_id": True, "url": "https://a.test/before", "text": "stale"},
        {"id": "doc 7", "has_own_id": True, "url": "https://a.test/7", "text": "seven"},
    )
    return folder


@pytest.mark.parametrize("typed", [A, "a.test/kites", "HTTPS://A.test:443/kites#top", "a.test/old"])
def test_any_spelling_finds_the_page(data, capsys, typed):
    status, out, _ = command(capsys, data, "get", typed, "--json")
    assert (status, json.loads(out)["url"]) == (0, A)


@pytest.mark.parametrize("typed", ["doc 7", "https://a.test/7"])
def test_an_imported_row_is_found_by_id_and_by_url(data, capsys, typed):
    assert command(capsys, data, "get", typed, "--raw")[:2] == (0, "seven")


def test_control_characters_never_reach_the_terminal(data, capsys):
    _, out, _ = command(capsys, data, "get", A)
    assert "kites" in out
    assert not {"\x1b", "\x07"} & set(out)


def test_raw_gives_the_bytes(data, capsysbinary):
    assert command(capsysbinary, data, "get", A, "--raw")[1] == b"\xff\x00raw"


@pytest.mark.parametrize(
    ("path", "message"),
    [("gone", "was gone"), ("loop", "loop"), ("never", "is not in"), ("before", "is not in")],
)
def test_a_page_that_is_not_there_says_why(data, capsys, path, message):
    status, out, error = command(capsys, data, "get", f"https://a.test/{path}")
    assert (status, out) == (1, "")
    assert message in error
