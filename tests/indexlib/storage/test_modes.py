"""Data folders are for their owner alone, unless they were shared with a group on purpose."""

import os
import stat

import pytest

import indexlib
from tests.support.corpora import add, page
from tests.support.serving import FULL_SPEED, freshdex, html_page, static_site


@pytest.fixture(autouse=True)
def usual_umask():
    earlier = os.umask(0o022)
    yield
    os.umask(earlier)


def modes(folder):
    return {stat.S_IMODE(path.stat().st_mode) for path in (folder, *folder.rglob("*"))}


def add_and_build(data, name):
    add(data, page(f"http://site.test/{name}"))
    indexlib.build(data)


def test_a_crawl_and_a_build_write_for_the_owner_alone(tmp_path):
    tmp_path.chmod(0o750)  # as many home folders are
    data = tmp_path / "data"
    with static_site(tmp_path / "site", {"index.html": html_page("Kites", "<p>Kites</p>")}) as url:
        freshdex("crawl", url, "--data", data, "-s", "HTTPCACHE_ENABLED=1", *FULL_SPEED)
    indexlib.build(data)
    assert {"corpus", "frontier", "httpcache", "index"} <= {path.name for path in data.iterdir()}
    assert modes(data) == {0o700, 0o600}


def test_a_folder_that_everyone_could_read_is_closed_at_the_next_write(tmp_path):
    add_and_build(tmp_path, "old")
    for path in (tmp_path, *tmp_path.rglob("*")):
        path.chmod(0o755 if path.is_dir() else 0o644)
    add_and_build(tmp_path, "new")
    assert modes(tmp_path) == {0o700, 0o600}


def test_a_folder_with_other_things_in_it_keeps_its_mode(tmp_path):
    tmp_path.chmod(0o755)
    (tmp_path / "notes.txt").touch()
    add_and_build(tmp_path, "a")
    assert {0o755, 0o644} <= modes(tmp_path)
    assert modes(tmp_path / "corpus") == modes(tmp_path / "index") == {0o700, 0o600}


def test_a_folder_that_was_shared_with_its_group_stays_shared(tmp_path):
    tmp_path.chmod(0o750)
    add_and_build(tmp_path, "a")
    assert modes(tmp_path) == {0o750, 0o640}
