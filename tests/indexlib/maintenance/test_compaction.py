import threading

import pyarrow.dataset
import pytest

from indexlib.corpus.reader import latest_record, read_fetches, scan_fetches
from indexlib.corpus.writer import FetchWriter
from indexlib.errors import NoIndexError
from indexlib.indexing.build import build
from indexlib.indexing.side_files import read_arrays
from indexlib.maintenance.checking import check
from indexlib.maintenance.compaction import compact
from indexlib.maintenance.removal import restore, take_down
from indexlib.takedowns.log import Takedowns
from indexlib.takedowns.visible import read_corpus, scan_corpus
from indexlib.versions.manifest import read_sources
from indexlib.versions.opening import open_version
from tests.support.corpora import add, found, page, tombstone

A, B, C = (f"http://a.test/{name}" for name in "abc")


def stored(data):
    table = pyarrow.dataset.dataset(data / "corpus/pages").to_table(["url", "text"])
    return sorted(tuple(row.values()) for row in table.to_pylist())


def test_superseded_records_go_and_tombstones_stay(tmp_path):
    add(tmp_path, page(A, "old"), page(B), page(C, "hidden"))
    add(tmp_path, page(A, "new"), tombstone(B))
    take_down(tmp_path, C)
    report = compact(tmp_path)
    assert (report.dropped, report.chunks_before, report.chunks_after) == (2, 2, 1)
    assert stored(tmp_path) == [(A, "new"), (B, None), (C, "hidden")]
    assert latest_record(tmp_path, A)["body"] == b"<p>new</p>"
    files = {*tmp_path.rglob("*.parquet")}
    assert compact(tmp_path).dropped == 0
    assert files == {*tmp_path.rglob("*.parquet")}


def test_beside_a_running_crawl_nothing_is_lost(tmp_path):
    def crawl():
        for number in range(30):
            add(tmp_path, page(f"{A}/{number}"), page(B, f"revision {number}"))

    crawler = threading.Thread(target=crawl)
    crawler.start()
    while crawler.is_alive():
        compact(tmp_path)
    assert len(read_corpus(tmp_path)) == 31
    assert latest_record(tmp_path, B)["text"] == "revision 29"


def test_a_scan_that_a_compaction_overtakes_gives_each_row_once(tmp_path):
    for url in (A, B, C):
        add(tmp_path, page(url))
        with FetchWriter(tmp_path) as log:
            log.add({"url": url})
    scans = [scan_corpus(tmp_path), scan_fetches(tmp_path)]
    firsts = [next(scan) for scan in scans]
    compact(tmp_path)
    for first, scan in zip(firsts, scans, strict=True):
        assert [url for table in (first, *scan) for url in table["url"].to_pylist()] == [A, B, C]
    assert len([*(tmp_path / "corpus/fetches").iterdir()]) == 1
    assert len(read_fetches(tmp_path)) == 3


def test_a_purge_erases_the_page_from_corpus_and_index(tmp_path):
    add(tmp_path, page(A, "page zebrafinch", links=[(B, "wagtail")]), page(B), page(C))
    build(tmp_path)
    add(tmp_path, page(A, "page zebrafinch again", links=[(B, "wagtail")]))
    build(tmp_path)
    take_down(tmp_path, A)

    def traces():
        files = [path for path in tmp_path.rglob("*") if path.is_file()]
        return [path for path in files if b"zebrafinch" in path.read_bytes()]

    assert traces()
    with open_version(tmp_path, 1):
        assert compact(tmp_path, purge=True).purged == 1
    assert not traces()
    assert [url for url, _ in stored(tmp_path)] == [B, C]
    with pytest.raises(NoIndexError):
        open_version(tmp_path, 1)
    with open_version(tmp_path) as version:
        digests = read_sources(version.store, version.manifest).values()
        assert not any(file and len(read_arrays(version.store, file)["texts"]) for file in digests)

    assert restore(tmp_path, A).to_refetch == Takedowns(tmp_path).to_refetch == [A]
    assert found(tmp_path, "zebrafinch OR wagtail") == []
    assert not build(tmp_path).published
    Takedowns(tmp_path).mark_refetched([A])
    assert Takedowns(tmp_path).to_refetch == []
    assert not check(tmp_path).problems


def test_purging_every_page_leaves_an_empty_index(tmp_path):
    add(tmp_path, page(A))
    build(tmp_path)
    take_down(tmp_path, "http://a.test/", prefix=True)
    assert [compact(tmp_path, purge=True).purged for _ in range(2)] == [1, 0]
    restore(tmp_path, "http://a.test/", prefix=True)
    assert found(tmp_path) == []
