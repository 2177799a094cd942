"""The record that was written later counts, whatever the clocks said."""

import json
import time
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta

import duckdb
import pyarrow as pa
import pytest

from crawler.cli import main
from indexlib.corpus import chunks as parquet
from indexlib.corpus import schema, sequence
from indexlib.corpus.folders import PAGES_FOLDER, list_chunks
from indexlib.corpus.reader import latest_record, read_fetches
from indexlib.corpus.sequence import RecordClock
from indexlib.corpus.writer import FetchWriter
from indexlib.indexing.build import build
from indexlib.maintenance.compaction import compact
from indexlib.storage import open_store
from indexlib.takedowns.visible import read_corpus
from pipelines.convert.converter import Converter
from tests.compatibility.facts import RELEASES, copy_of
from tests.support.corpora import add, command, found, page
from tests.support.old_formats import add_in_format_1

A = "http://a.test/a"
YEAR = timedelta(days=365)
NOW = datetime.now(UTC)


@contextmanager
def clock_off_by(error):
    true_time = time.time_ns
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(time, "time_ns", lambda: true_time() + int(error.total_seconds()) * 10**9)
        yield


def assert_counts(data, text):
    for _ in ("before a compaction", "after it"):
        build(data)
        assert found(data, text) == [A]
        assert read_corpus(data)["text"].to_pylist() == [text]
        assert latest_record(data, A)["text"] == text
        compact(data)


def imported(capsys, data, *versions):
    rows = [{"url": A, "text": text, "fetched_at": at and at.isoformat()} for text, at in versions]
    (data / "rows.jsonl").write_text("\n".join(map(json.dumps, rows)))
    assert command(capsys, data, "import", data / "rows.jsonl")[0] == 0
    return latest_record(data, A)["text"]


@pytest.mark.parametrize("errors", [(YEAR, 0 * YEAR), (0 * YEAR, -YEAR)])
def test_a_later_record_wins_over_one_with_a_later_time(tmp_path, errors):
    for error, text in zip(errors, ("heron", "curlew"), strict=True):
        with clock_off_by(error):
            add(tmp_path, page(A, text))
            with FetchWriter(tmp_path) as log:
                log.add({"url": A, "detail": text})
    assert_counts(tmp_path, "curlew")
    assert read_fetches(tmp_path)["detail"].to_pylist() == ["heron", "curlew"]


def test_the_next_write_heals_a_format_1_record_from_the_future(tmp_path):
    add_in_format_1(tmp_path, page(A, "heron", fetched_at=NOW + YEAR))
    add_in_format_1(tmp_path, page(A, "dunlin", fetched_at=NOW))
    assert latest_record(tmp_path, A)["text"] == "heron"
    add(tmp_path, page(A, "curlew"))
    assert_counts(tmp_path, "curlew")


def test_a_running_clock_notices_other_writers_and_leaves_room_for_amendments(
    tmp_path, monkeypatch
):
    monkeypatch.setattr(sequence, "_REFRESH_SECONDS", 0)
    clock = RecordClock(open_store(tmp_path))
    first = clock.next()
    with clock_off_by(YEAR):
        add(tmp_path, page(A))
    assert clock.next() > latest_record(tmp_path, A)["sequence"] + 1 > first
    assert 2**61 + 1 < clock.next(after=2**61) < clock.next()


@pytest.mark.parametrize("after_a_fast_clock", [False, True])
def test_an_import_with_times_replaces_only_what_is_older(tmp_path, capsys, after_a_fast_clock):
    if after_a_fast_clock:
        with clock_off_by(YEAR):
            add(tmp_path, page(A, "from the future"))
    add(tmp_path, page(A, "crawled", fetched_at=NOW - 2 * YEAR))
    assert imported(capsys, tmp_path, ("older", NOW - 3 * YEAR)) == "crawled"
    newer = [("newest", NOW - YEAR), ("newer", NOW - 1.5 * YEAR)]
    assert imported(capsys, tmp_path, *newer) == "newest"
    assert imported(capsys, tmp_path, ("future", NOW + 5 * YEAR)) == "future"
    assert imported(capsys, tmp_path, ("undated", None), ("old", NOW - YEAR)) == "undated"
    add(tmp_path, page(A, "curlew"))
    assert_counts(tmp_path, "curlew")


def test_old_chunks_get_the_defaults_of_new_columns_and_are_joined_with_new_ones(
    tmp_path, monkeypatch
):
    data = copy_of(RELEASES[0], tmp_path)
    add(data, page(A))
    files = f"{data}/corpus/pages/*.parquet"
    assert len(duckdb.sql(f"select lang, count(*) from '{files}' group by lang").fetchall()) > 1
    pages = duckdb.read_parquet(files, union_by_name=True)  # noqa: F841 (the query names it)
    assert duckdb.sql("select count(sequence) from pages").fetchall() == [(1,)]
    before = read_corpus(data).sort_by("id")
    later = schema.PAGES.append(pa.field("flag", pa.bool_())).append(pa.field("note", pa.string()))
    monkeypatch.setitem(parquet._SCHEMAS, PAGES_FOLDER, later)
    monkeypatch.setitem(schema.DEFAULTS, "flag", True)
    compact(data)
    assert read_corpus(data).sort_by("id") == before
    [name] = list_chunks(store := open_store(data))
    with parquet.ParquetChunk(store, name) as chunk:
        rows = chunk.read(["flag", "note"]).to_pylist()
    assert rows == [{"flag": True, "note": None}] * chunk.metadata.num_rows


def test_a_reconversion_loses_to_a_fetch_that_is_stored_meanwhile(tmp_path, monkeypatch):
    html = {"headers": "content-type: text/html\n", "status": 200, "body": b"<p>dunlin"}
    with clock_off_by(YEAR):  # from now on, sequence numbers are as close together as they get
        add(tmp_path, page(A, "heron", **html))
    assert main(["reconvert", "--all", "--data", str(tmp_path)]) == 0
    assert_counts(tmp_path, "dunlin")

    add(tmp_path, page(A, "heron", **html))
    convert = Converter.convert

    def convert_after_a_fetch(converter, source):
        add(tmp_path, page(A, "curlew"))
        return convert(converter, source)

    monkeypatch.setattr(Converter, "convert", convert_after_a_fetch)
    assert main(["reconvert", "--all", "--data", str(tmp_path)]) == 0
    assert_counts(tmp_path, "curlew")
