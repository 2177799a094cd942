"""A group of duplicates is one result, and no word or filter loses a page to it."""

from collections import Counter
from datetime import UTC, datetime

import pytest

import indexlib
from indexlib import Context
from indexlib.indexing.graph.ranks import load_ranks
from indexlib.search.shard import copies
from indexlib.server.results import facets_of
from indexlib.takedowns.log import Takedowns
from tests.support.corpora import add, page, prose
from tests.support.indexes import ids, index_of
from tests.support.mirrored import QUERIES, build_mirrored, outcome

TEXT = f"page {prose(0, 300)}"
OLD, NEW = "http://a.test/1.0/notes", "http://a.test/2.0/notes"
MIRROR = "http://b.test/0.9/notes.pdf"


@pytest.fixture(scope="module")
def notes(tmp_path_factory):
    data = tmp_path_factory.mktemp("notes")
    rows = [
        page(NEW, f"{TEXT} Fixed in 4711", title="Notes", lang="en"),
        page(OLD, f"{TEXT} Fixed in 9042", title="Notes", lang="en", description="superseded"),
        page(
            MIRROR,
            f"{TEXT} Fixed in 4711",
            ["http://elsewhere.test/"],
            title="Notes",
            lang="de",
            filetype="pdf",
            category="Archive",
            date=datetime(2001, 2, 3, tzinfo=UTC),
        ),
        page("http://c.test/", "index", [(OLD, "heron"), NEW]),
    ]
    with index_of(data, rows) as index:
        yield index


@pytest.mark.parametrize(
    ("query", "shown"),
    [
        *((query, NEW) for query in ["fixed", "4711", "heron", "site:a.test", "fixed -9042"]),
        *((query, OLD) for query in ["9042", '"fixed in 9042"', "fixed NEAR 9042", "904*"]),
        *((query, OLD) for query in ["fixed -4711", "superseded", "site:a.test/1.0", "fixed 9042"]),
        *((query, OLD) for query in ["fixed OR 9042", "fixed 9042 absent", "heron url:1"]),
        *((query, MIRROR) for query in ["lang:de", "filetype:pdf", "category:archive"]),
        *((query, MIRROR) for query in ["before:2002-01-01", "link:elsewhere.test"]),
        *((query, MIRROR) for query in ["fixed -site:a.test", "heron site:b.test"]),
    ],
)
def test_the_best_copy_that_matches_is_the_one_result(notes, query, shown):
    answer = notes.search(query, exact_total=True)
    assert (ids(answer), answer.total, answer.relaxed) == ([shown], 1, "absent" in query)


@pytest.mark.parametrize("ranking", ["web", "bm25"])
def test_top_gives_one_copy(notes, ranking):
    for query, match, shown in [("fixed", "all", NEW), ("fixed 9042", "any", OLD)]:
        best, total = notes.top_and_total(query, 5, match, ranking)
        assert notes.top(query, 5, match, ranking) == best
        assert ([notes.document(number).id for number, _ in best], total) == ([shown], 1)


def test_a_readers_context_chooses_among_copies(notes):
    for context, shown in [
        (Context(hidden_sites=["a.test"]), MIRROR),
        (Context(sites=["b.test"]), MIRROR),
        (Context(page="http://a.test/1.0/other"), OLD),
    ]:
        assert ids(notes.search("fixed", context=context)) == [shown]


def test_each_copy_is_a_document_with_words_of_its_own(notes):
    assert [notes.find(url).id for url in (NEW, OLD, MIRROR)] == [NEW, OLD, MIRROR]
    assert notes.complete("fixed 90") == ["fixed 9042"]
    assert len(notes) == 2


def test_hubs_are_found_from_any_copy(tmp_path):
    hub = page("http://c.test/", "index", [NEW])
    add(tmp_path, page(NEW, f"{TEXT} 4711"), page(OLD, f"{TEXT} 9042"), hub)
    indexlib.build(tmp_path)
    hubs, authorities = indexlib.hubs_and_authorities(tmp_path, "9042")
    assert [each.id for each in hubs + authorities] == [hub["url"], NEW]


def test_a_hidden_copy_displaces_no_other(tmp_path):
    with index_of(tmp_path, [page(NEW, TEXT), page(OLD, TEXT)]):
        Takedowns(tmp_path).add(NEW)
    with indexlib.open_index(tmp_path) as index:
        answer = index.search("page", facets=True)
    assert (ids(answer), answer.facets["site"]) == ([OLD], {"a.test": 1})


@pytest.fixture(scope="module")
def mirrored(tmp_path_factory):
    """Built in steps on three shards; at once; and with no row merged."""
    folders = [tmp_path_factory.mktemp(name) for name in ("steps", "whole", "unmerged")]
    build_mirrored(folders[0], steps=4, shards=3)
    build_mirrored(folders[1])
    build_mirrored(folders[2], has_own_id=True)
    with (
        indexlib.open_index(folders[0]) as steps,
        indexlib.open_index(folders[1]) as whole,
        indexlib.open_index(folders[2]) as unmerged,
    ):
        ranks = load_ranks(folders[0])
        yield steps, whole, unmerged, lambda url: ranks.representative(url) or url


@pytest.mark.parametrize("match", ["all", "any"])
def test_each_group_with_a_match_is_shown_once(mirrored, match):
    index, _, unmerged, group_of = mirrored
    assert len(index) < 0.6 * len(unmerged)
    for query in QUERIES:
        matches = ids(unmerged.search(query, 1000, match=match))
        answer = index.search(query, 1000, match=match)
        # A copy also has the anchor text of the others.
        assert set(ids(answer)) <= set(matches) or query.startswith("anchor:")
        assert sorted(map(group_of, ids(answer))) == sorted({*map(group_of, matches)}), query
        assert index.search(query, 0, match=match, exact_total=True).total == len(answer.hits)


def test_pages_of_results_add_up(mirrored):
    index, _, _, group_of = mirrored
    for query in QUERIES:
        whole = index.search(query, 1000)
        assert len({*map(group_of, ids(whole))}) == whole.total
        pages = [ids(index.search(query, 7, offset)) for offset in range(0, whole.total, 7)]
        assert [id_ for each in pages for id_ in each] == ids(whole)
        assert [n for n, _ in index.top(query, 3)] == [hit.number for hit in whole.hits[:3]]


def test_a_cap_on_each_site_only_leaves_hits_out(mirrored):
    index = mirrored[0]
    for query in QUERIES:
        seen, expected = Counter(), []
        for hit in index.search(query, 1000, ranking="bm25").hits:
            seen[hit.site] += 1
            expected += [hit.id] * (seen[hit.site] <= 2)
        assert ids(index.search(query, 6, ranking="bm25", per_site=2)) == expected[:6]


def test_a_facet_counts_what_its_filter_finds(mirrored):
    index, checked = mirrored[0], Counter()
    for query in QUERIES:
        for match in ["all", "any", *["auto"] * (index.search(query, match="all").total < 10)]:
            for name, counts in index.search(query, match=match, facets=True).facets.items():
                for value, count in counts.items():
                    assert index.search(f"{query} {name}:{value}", match=match).total == count
                    checked[match] += 1
    assert min(checked.values()) > 20


def test_the_layout_changes_no_answer(mirrored):
    steps, whole, _, _ = mirrored
    assert outcome(steps) == outcome(whole)


def test_testing_only_the_copies_changes_no_answer(mirrored, tmp_path, monkeypatch):
    monkeypatch.setattr(copies, "_DOCUMENTS_PER_COPY", 0)
    with indexlib.open_index(build_mirrored(tmp_path)) as index:
        assert outcome(index) == outcome(mirrored[1])


def test_a_search_of_some_segments_shows_the_copies_in_them(tmp_path):
    others = [page(f"http://a.test/{n}", prose(n + 1, 20), [OLD]) for n in range(5)]
    add(tmp_path, page(OLD, TEXT))
    indexlib.build(tmp_path)
    with index_of(tmp_path, [page(NEW, TEXT, canonical=NEW), *others]) as index:
        assert ids(index.search("page")) == [NEW]
        assert ids(index.search("page", coverage=0.01)) == [OLD]


def test_the_page_offers_a_mirror_that_has_every_result(notes):
    sites = facets_of(notes.search("fixed", facets=True))["site"]
    assert [(each.value, each.pages) for each in sites] == [("a.test", 1), ("b.test", 1)]
