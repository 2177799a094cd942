from datetime import UTC, datetime

import duckdb
import pyarrow as pa
import pyarrow.dataset
import pyarrow.parquet as pq
import pytest

from indexlib.corpus.keys import keys_of
from indexlib.corpus.reader import read_fetches
from indexlib.corpus.writer import FetchWriter, PageWriter
from indexlib.errors import UsageError
from indexlib.takedowns.visible import read_corpus
from indexlib.urls import document_key
from tests.support.corpora import add, page, tombstone
from tests.support.faults import Fault

A, B = "http://a.test/", "http://b.test/"


def chunks(data):
    return sorted((data / "corpus/pages").glob("*.parquet"))


def test_a_chunk_closes_by_size_and_only_then_acknowledges(tmp_path):
    acknowledged = []
    writer = PageWriter(tmp_path, max_bytes=5000, max_seconds=1e9, on_durable=acknowledged.extend)
    writer.add(page(A, "x" * 1500), receipt="a")
    assert (chunks(tmp_path), acknowledged, writer.buffered) == ([], [], 1)
    writer.add(page(B, "y" * 1500), receipt="b")
    assert (len(chunks(tmp_path)), acknowledged, writer.buffered) == (1, ["a", "b"], 0)


def test_a_chunk_closes_by_the_age_of_its_first_row(tmp_path):
    now = [100.0]
    writer = PageWriter(tmp_path, max_seconds=5, clock=lambda: now[0])
    now[0] = 200
    writer.add(page(A))
    now[0] = 204
    writer.flush_if_due()
    assert not chunks(tmp_path)
    now[0] = 205
    writer.flush_if_due()
    assert len(chunks(tmp_path)) == 1


def test_rows_stay_buffered_through_a_failed_write(tmp_path):
    acknowledged = []
    writer = PageWriter(tmp_path, on_durable=acknowledged.extend)
    writer.add(page(A), receipt=A)
    with Fault("disk full", at=1):
        writer.flush()
    assert not acknowledged
    writer.close()
    assert acknowledged == read_corpus(tmp_path)["url"].to_pylist() == [A]


def test_other_tools_read_the_folder_beside_an_unfinished_file(tmp_path):
    add(tmp_path, page(A, links=[(B, "to b")]))
    with Fault("torn crash", at=1):
        add(tmp_path, page(B))
    folder = tmp_path / "corpus/pages"
    assert len([*folder.iterdir()]) == 2
    assert pyarrow.dataset.dataset(folder).to_table()["url"].to_pylist() == [A]
    query = "select links[1].text from read_parquet(?)"
    assert duckdb.execute(query, [f"{folder}/*.parquet"]).fetchall() == [("to b",)]
    assert pq.read_metadata(chunks(tmp_path)[0]).row_group(0).column(0).compression == "ZSTD"


def test_the_highest_sequence_wins_whenever_it_arrived(tmp_path):
    add(tmp_path, page(A, "new", sequence=2), page(B, "first"), page(B, "second"))
    add(tmp_path, page(A, "old", sequence=1))
    assert read_corpus(tmp_path)["text"].to_pylist() == ["new", "second"]
    add(tmp_path, page(A, "same number, written later", sequence=2), tombstone(B))
    assert read_corpus(tmp_path)["text"].to_pylist() == ["same number, written later"]


def test_a_table_is_completed_and_cut_into_chunks(tmp_path):
    ids = [f"d{number}" for number in range(2000)]
    with PageWriter(tmp_path, max_bytes=100_000) as writer:
        writer.add_table(pa.table({"id": ids, "text": ["word " * 40] * 2000}))
    stored = read_corpus(tmp_path)
    assert len(chunks(tmp_path)) > 3
    assert stored["key"].to_pylist() == [*map(document_key, ids)]


def test_the_revision_follows_only_what_is_indexed(tmp_path):
    def revision(**columns):
        add(tmp_path, page(A, "text") | columns)
        return read_corpus(tmp_path)["revision"][0].as_py()

    assert revision() == revision(status=200, body=b"other bytes")
    changes = [{}, {"title": "t"}, {"headings": ["h"]}, {"date": datetime(2020, 1, 1, tzinfo=UTC)}]
    changes += [{"links": [(B, "b", nofollow)]} for nofollow in (False, True)]
    assert len({revision(**change) for change in changes}) == len(changes)


def test_the_fetch_log(tmp_path):
    assert len(read_fetches(tmp_path)) == 0
    with FetchWriter(tmp_path) as writer:
        writer.add({"url": A, "status": 404})
    assert read_fetches(tmp_path, ["url", "status"]).to_pylist() == [{"url": A, "status": 404}]


def test_an_unknown_column_is_refused_with_the_choices(tmp_path):
    with pytest.raises(UsageError, match=r"'txet'.*title"):
        read_corpus(tmp_path, ["txet"])


def test_keys_of_a_column_are_the_keys_of_its_ids():
    ids = ["", "http://a.test/é", "図書館"]
    assert keys_of(pa.array([*ids, None])).tolist() == [*map(document_key, [*ids, ""])]


def test_an_idle_writer_soon_adds_its_last_chunk_to_the_locator(tmp_path):
    now = 0
    writer = PageWriter(tmp_path, max_seconds=0, clock=lambda: now)
    writer.add(page(A))
    assert not (tmp_path / "corpus/keys").exists()
    now = 60
    writer.flush_if_due()
    assert len([*(tmp_path / "corpus/keys").iterdir()]) == 1
