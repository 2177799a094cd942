import random
import shutil

import pytest

import indexlib
from indexlib.indexing import merging
from indexlib.indexing.build import build
from indexlib.indexing.graph.ranks import load_ranks
from indexlib.indexing.quick import limits
from indexlib.links import hubs_and_authorities, top_pages
from indexlib.maintenance.checking import check
from indexlib.maintenance.compaction import compact
from indexlib.maintenance.removal import take_down
from indexlib.sources.editing import add_source, change_source
from indexlib.storage import local
from indexlib.versions.history import list_versions, rollback
from tests.support.corpora import (
    WORDS,
    add,
    answers,
    command,
    found,
    page,
    prose,
    random_record,
    tombstone,
)
from tests.support.embedding import embedding_endpoint, manifest_of, without_vector
from tests.support.faults import faults_in_turn

A, B, C, D = (f"http://a.test/{name}" for name in "abcd")


@pytest.fixture(autouse=True)
def at_any_size(monkeypatch):
    monkeypatch.setattr(limits, "LEAST_DOCUMENTS", 1)
    monkeypatch.setattr(limits, "MOST_DEFERRED_SHARE", 100)
    monkeypatch.setattr(merging, "MAX_SMALL_SEGMENTS", 4)
    monkeypatch.setattr(local.Disk, "sync", lambda *_: None)


@pytest.fixture
def data(tmp_path):
    add(tmp_path, page(A, "page alpha", [(B, "heron")]), page(B, "page beta"), page(C))
    build(tmp_path)
    return tmp_path


def update(data, *rows):
    """Store the rows, and say whether a quick update was enough for them."""
    if rows:
        add(data, *rows)
    build(data, quick=True, threads=1)
    return manifest_of(data).deferred > 0


def contents(data, urls):
    """All that may not lag: which pages have each word, their scores by it, and the groups."""
    ranks, groups = load_ranks(data), {}
    for url in urls:
        groups.setdefault(ranks.representative(url) or url, []).append(url)
    first = {url: min(group) for group in groups.values() for url in group}
    with indexlib.open_index(data) as index:
        hits = [index.search(word, k=1000, ranking="bm25").hits for word in WORDS[:8]]
        pages = [each and each.text for each in map(index.find, urls)]
    scores = [sorted((first[hit.id], hit.score) for hit in each) for each in hits]
    return scores, pages, first, manifest_of(data).distinct


@pytest.mark.parametrize(
    "layout", [{}, {"shards": 3}, {"shards": 2, "tiers": True}], ids=["plain", "shards", "tiers"]
)
def test_only_links_lag_and_a_build_catches_up_exactly(tmp_path, layout):
    rng = random.Random(str(layout))
    data, fresh = tmp_path / "data", tmp_path / "fresh"
    urls = [f"http://s{number % 3}.test/{number}" for number in range(50)]
    add(data, *(random_record(rng, 40) for _ in range(60)))
    build(data, **layout)
    for step in range(15):
        assert update(data, *(random_record(rng, 50) for _ in range(rng.choice([1, 7]))))
        if step % 5 == 4:
            shutil.rmtree(fresh, ignore_errors=True)
            shutil.copytree(data / "corpus", fresh / "corpus")
            build(fresh, threads=1)
            assert contents(data, urls) == contents(fresh, urls)
    assert len(manifest_of(data).segments) <= 4 * layout.get("shards", 1)
    assert not check(data).problems
    build(data)
    assert (manifest_of(data).deferred, answers(data)) == (0, answers(fresh))


def test_the_status_says_that_links_lag_until_a_build(data, capsys):
    assert update(data, page(B, "page gamma"), page(D))
    assert "PageRank lags by 2 changes" in str(command(capsys, data, "status"))
    build(data)
    assert "lags" not in str(command(capsys, data, "status"))


def test_a_changed_page_keeps_its_rank_and_anchor_text_and_its_new_links_wait(data):
    with indexlib.open_index(data) as index:
        rank = index.find(B).pagerank
    assert update(data, page(B, "page gamma", [(C, "egret")]), page(D, "page delta"))
    assert [found(data, word) for word in ("beta", "gamma", "heron", "egret")] == [[], [B], [B], []]
    with indexlib.open_index(data) as index:
        assert index.find(B).pagerank == rank > index.find(D).pagerank > 0
    assert [(each.id, each.title) for each in top_pages(data, 1)] == [(B, "")]
    assert hubs_and_authorities(data, "delta") == ([], [])
    build(data)
    assert found(data, "egret") == [C]


def test_other_segments_keep_all_their_files(data):
    build(data, shards=3)
    before = manifest_of(data)
    assert update(data, page(C, "page changed"))
    assert len({*before.segments} & {*manifest_of(data).segments}) == 2
    assert (manifest_of(data).ranks, manifest_of(data).graph) == (before.ranks, before.graph)


def test_deleted_and_noindex_pages_go_at_once(data):
    assert update(data, tombstone(A), page(B, "page beta", noindex=True))
    assert found(data) == [C]


def test_an_older_record_that_arrives_late_changes_nothing(data):
    assert update(data, tombstone(A))
    assert update(data, page(A, "page stale", sequence=1), page(B, "page stale", sequence=1))
    assert (found(data, "stale"), manifest_of(data).version) == ([], 2)


def test_a_near_copy_joins_its_group_and_leaves_it(data):
    text = prose(0, 400)
    assert update(data, page(C, text))
    assert update(data, page(A, f"{text} today"))
    assert update(data, page(D, text))
    assert len(first := found(data, text.split()[0])) == 1
    assert load_ranks(data).representative(D) == first[0] != D
    assert update(data, tombstone(C), page(A, "page alpha"))
    assert (found(data, text.split()[0]), load_ranks(data).representative(D)) == ([D], None)
    assert manifest_of(data).distinct == 3


def test_a_private_copy_is_no_duplicate_of_a_public_page(data):
    assert update(data, page(D, "page beta", is_private=True))
    assert sorted(found(data, "beta")) == [B, D]


def test_link_text_goes_at_once_with_a_page_that_turns_private(data):
    assert not update(data, page(A, "page alpha", [(B, "heron")], is_private=True))
    assert found(data, "heron") == []


@pytest.mark.parametrize("change", [{"readers": ["staff"]}, {"deny": ["/a$"]}])
def test_link_text_goes_at_once_when_its_source_closes_or_excludes_the_page(tmp_path, change):
    add(tmp_path, page(A, links=[(B, "heron")], source="one"), page(B, source="two"))
    add_source(tmp_path, {"name": "one"})
    build(tmp_path)
    assert found(tmp_path, "heron") == [B]
    change_source(tmp_path, "one", change)
    assert not update(tmp_path)
    assert found(tmp_path, "heron") == []


def test_a_takedown_loses_its_link_text_and_its_later_copies_at_once(data):
    text = prose(1, 200)
    assert update(data, page(A, text, [(B, "heron")]))
    take_down(data, A)
    assert not update(data)
    assert found(data, "heron") == []
    assert update(data, page(C, "page changed"))
    update(data, page(D, text, [(B, "egret")]))
    assert found(data, text.split()[0]) == found(data, "egret") == []


def test_a_build_takes_over_after_a_compaction_or_many_changes(data, monkeypatch):
    assert update(data, page(C, "page changed"))
    compact(data)
    assert not update(data)
    monkeypatch.setattr(limits, "MOST_DEFERRED_SHARE", 0.5)
    assert [update(data, page(C, f"page {number}")) for number in range(2)] == [True, False]


def test_a_damaged_chunk_or_side_file_is_reported(data):
    (bands,) = data.glob("index/files/*.bands")
    bands.write_bytes(bytes(bands.stat().st_size))
    assert [problem.file for problem in check(data).problems] == [str(bands)]
    add(data, page(C, "page changed"))
    assert "built afresh" in build(data, quick=True).warnings[0]
    add(data, page(D))
    max(data.glob("corpus/pages/*")).write_bytes(b"damaged")
    assert "is damaged" in build(data, quick=True).warnings[0]
    assert sorted(found(data)) == [A, B, C]


def test_rollback_and_retention(data):
    for word in ("one", "two", "three"):
        add(data, page(C, word))
        build(data, quick=True, keep=2)
    assert [each.version for each in list_versions(data)] == [3, 4]
    rollback(data)
    assert found(data, "two") == [C]
    assert update(data, page(D))
    assert (found(data, "two"), found(data, "three"), check(data).problems) == ([], [C], [])


def test_vectors_are_kept(data):
    lines = [prose(line, 30) + ".\n" for line in range(30)]
    with embedding_endpoint() as endpoint:
        endpoint.configure(data)
        assert update(data, page(A, "".join(lines)))
        indexlib.embed(data)
        for number in range(5):  # enough to be merged
            assert update(data, page(f"{D}{number}", ""), tombstone(C))
            assert without_vector(data) == []
        assert update(data, page(A, "".join(["A new line.\n", *lines])))
        assert 1 <= len(without_vector(data)) <= 2


def test_every_fault(data, tmp_path_factory):
    add(data, page(A, "page beta"), tombstone(C))
    old, new = ([B], 3), ([], 1)
    for fault in faults_in_turn():
        copy = shutil.copytree(data, tmp_path_factory.mktemp("fault") / "data")
        with fault:
            build(copy, quick=True, keep=1, threads=1)
        state = found(copy, "beta" if found(copy, "alpha") else "alpha"), len(found(copy))
        assert state in ([new] if fault.completed else [old, new]), fault
        assert not check(copy).problems, fault
        assert update(copy)
        assert (found(copy, "alpha"), len(found(copy))) == new, fault
