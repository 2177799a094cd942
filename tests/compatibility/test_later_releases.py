"""A newer format is refused in plain words, and left as it is.

The formats that aren't here have such a test beside their own.
"""

import sqlite3
from contextlib import closing

import pyarrow.parquet as pq
import pytest

import indexlib
from crawler.cli import main
from crawler.frontier import definition
from indexlib.search import snapshot
from indexlib.segment import file as segment_file
from tests.compatibility.birds import HOME
from tests.compatibility.facts import RELEASES, copy_of


@pytest.fixture
def data(tmp_path):
    return copy_of(RELEASES[-1], tmp_path)


@pytest.fixture
def refusal(data, capsys):
    def run(*words):
        assert main([*words, "--data", str(data)]) == 1
        printed = capsys.readouterr()
        return (printed.out + printed.err).lower()

    return run


@pytest.mark.parametrize("command", [["search", "kite"], ["links"], ["check"]])
def test_index_files(data, monkeypatch, refusal, command):
    with monkeypatch.context() as later_release:
        later_release.setattr(segment_file, "FORMAT_VERSION", segment_file.FORMAT_VERSION + 1)
        indexlib.build(data, full=True)
    assert "upgrade" in refusal(*command)


def test_an_index_of_a_later_analyzer(monkeypatch, refusal):
    monkeypatch.setattr(snapshot, "ANALYZER_VERSION", 0)
    assert "upgrade" in refusal("search", "kite")


def test_the_click_log(data, refusal):
    path = next((data / "logs/clicks").glob("*.parquet"))
    pq.write_table(pq.read_table(path).replace_schema_metadata({"freshdex.format": "99"}), path)
    written = path.read_bytes()
    assert "upgrade" in refusal("build", "--full")
    assert path.read_bytes() == written


def test_the_crawl_definition(monkeypatch, refusal):
    monkeypatch.setattr(definition, "FORMAT_VERSION", 0)
    assert "upgrade" in refusal("why", HOME + "elsewhere")


@pytest.mark.parametrize("command", [["report"], ["why", HOME]])
def test_the_embedded_frontier(data, refusal, command):
    with closing(sqlite3.connect(data / "frontier/frontier.sqlite")) as database:
        database.execute("PRAGMA user_version = 99")
    assert "upgrade" in refusal(*command)
