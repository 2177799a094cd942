import pyarrow.dataset
import pytest

from indexlib.clicks import log, retention
from indexlib.clicks.popularity import Popularity
from indexlib.clicks.scoring import popularity_from_logs
from indexlib.clicks.tables import CLICKS, read_log
from indexlib.errors import DamagedError, TooNewError
from indexlib.urls import document_key
from tests.support.indexes import index_of
from tests.support.serving import eventually

DAY_IN_MICROSECONDS = 86_400 * 10**6


def key_of(page):
    return page << 32 | 0xABCD


def clicks(page, clients, query="red kite", position=1, **more):
    row = {"query": query, "id": str(page), "key": key_of(page), "position": position, **more}
    return [row | {"client": client} for client in clients]


def write(data, rows):
    lost = []
    writer = log.Log(data, CLICKS, lost.append)
    for row in rows:
        writer.add(**row)
    writer.close()
    return sum(lost)


def popularity(data, rows):
    write(data, rows)
    return Popularity.from_bytes(popularity_from_logs(data))


def test_one_client_moves_nothing_however_it_clicks(tmp_path):
    assert popularity_from_logs(tmp_path) is None
    write(tmp_path, [row for n in range(300) for row in clicks(1, [7], f"query {n % 9}", n)])
    assert popularity_from_logs(tmp_path) is None


def test_more_clients_and_lower_positions_count_more(tmp_path):
    rows = clicks(1, range(3)) + clicks(2, range(9)) + clicks(3, range(9), position=5)
    rows += clicks(4, range(9), position=9) + clicks(5, range(9), position=5000)
    liked = popularity(tmp_path, rows + clicks(1, [0] * 500))
    scores = [liked.score("red kite", key_of(page)) for page in range(6)]
    assert 0 == scores[0] < scores[1] < scores[2] < scores[3] < scores[4] == scores[5] < 1


def test_a_click_counts_most_for_its_own_query(tmp_path):
    liked, key = popularity(tmp_path, clicks(2**32 - 1, range(9))), key_of(2**32 - 1)
    own, respelt, other = (liked.score(q, key) for q in ("red kite", " Red  KITE", "hawk"))
    assert own == respelt > other > 0


def test_pages_whose_keys_are_half_alike_keep_their_own_clicks(tmp_path):
    clicked, other = "http://a.test/p19997", "http://a.test/p24676"
    assert document_key(clicked) >> 32 == document_key(other) >> 32
    write(tmp_path, [row | {"key": document_key(clicked)} for row in clicks(0, range(9))])
    rows = [{"url": url, "text": f"red kite at {url}"} for url in (clicked, other)]
    with index_of(tmp_path, rows) as index:
        hits = index.search("red kite", explain=True).hits
    assert {hit.id: "popularity" in hit.explanation for hit in hits} == {
        clicked: True,
        other: False,
    }


def test_old_clicks_lapse_and_order_does_not_matter(tmp_path):
    rows = clicks(1, range(9), at=0) + clicks(2, range(9), at=91 * DAY_IN_MICROSECONDS)
    liked = popularity(tmp_path / "a", rows)
    assert liked.score("red kite", key_of(1)) == 0 < liked.score("red kite", key_of(2))
    write(tmp_path / "b", reversed(rows))
    assert popularity_from_logs(tmp_path / "a") == popularity_from_logs(tmp_path / "b")


def test_a_click_from_the_future_does_not_make_the_others_lapse(tmp_path):
    rows = clicks(1, range(9)) + clicks(2, range(9), at=50_000 * DAY_IN_MICROSECONDS)
    liked = popularity(tmp_path, rows)
    assert liked.score("red kite", key_of(1)) == liked.score("red kite", key_of(2)) > 0


def test_damaged_and_newer_popularity_is_refused(tmp_path):
    write(tmp_path, clicks(1, range(3)))
    stored = popularity_from_logs(tmp_path)
    for damaged in [*(stored[:n] for n in range(len(stored))), stored[:-1] + b"\xff"]:
        with pytest.raises(DamagedError):
            Popularity.from_bytes(damaged)
    with pytest.raises(TooNewError):
        Popularity.from_bytes(stored[:4] + b"\x03" + stored[5:])


def test_logs_rotate_and_old_files_go(tmp_path, monkeypatch):
    write(tmp_path, clicks(9, [0]))
    (expired,) = CLICKS.folder(tmp_path).iterdir()
    expired.rename(expired.with_name("20200101T000000.parquet"))
    monkeypatch.setattr(retention, "KEEP_DAYS", 1)
    monkeypatch.setattr(log, "WRITE_EVERY_SECONDS", 0.01)
    monkeypatch.setattr(log, "FILE_BYTES", 1000)
    writer = log.Log(tmp_path, CLICKS, pytest.fail)
    for page, query in enumerate(["short", "long " * 300, "short"]):
        writer.add(**clicks(page, [0], query)[0])
        eventually(lambda page=page: key_of(page) in read_log(tmp_path, CLICKS)["key"].to_pylist())
    writer.close()
    files = pyarrow.dataset.dataset(CLICKS.folder(tmp_path))
    assert len(files.files) == 2
    assert files.to_table()["id"].to_pylist() == ["0", "1", "2"]


def test_a_damaged_log_file_costs_only_itself(tmp_path, caplog):
    write(tmp_path, clicks(1, range(3)))
    (CLICKS.folder(tmp_path) / "0.parquet").write_bytes(b"PAR1 cut short")
    assert len(read_log(tmp_path, CLICKS)) == 3
    assert "0.parquet is damaged" in caplog.text


def test_rows_that_cannot_be_written_are_counted_and_told(tmp_path, caplog):
    (tmp_path / "logs").write_text("a file where the folder should be")
    assert write(tmp_path, clicks(1, range(3))) == 3
    assert "log is being lost" in caplog.text
