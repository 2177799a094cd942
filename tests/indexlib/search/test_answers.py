"""Matching, paging, totals, snippets and suggestions, through the public API."""

import shutil
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime

import pytest

import indexlib
from indexlib.maintenance.removal import restore, take_down
from indexlib.server.results import narrowed
from tests.support.indexes import ids, index_of, marked, store_rows
from tests.support.serving import eventually

FILLER = "Nothing of note happens in this sentence. "


@pytest.fixture(scope="module")
def sites(tmp_path_factory):
    rows = [
        {
            "id": f"{site}{n}",
            "url": f"https://{site}.example/{'docs' if n % 2 else 'blog'}/{n}",
            "text": "harbour " * (1 + n % 5 + 5 * (site == "a")) + f"word{n} " + "tide " * (n < 4),
            "lang": "en" if n % 3 else "de",
            "filetype": "html",
            "category": "Ports" if site == "a" else None,
        }
        for site, count in (("a", 1200), ("b", 30), ("www.b", 2))
        for n in range(count)
    ]
    return index_of(tmp_path_factory.mktemp("data"), rows)


def test_the_two_documents(tmp_path):
    index = index_of(
        tmp_path,
        [
            "Now is the time for all good men to come to the aid of their country",
            "It was a dark and stormy night in the country manor. The time was past midnight",
        ],
    )
    assert sorted(ids(index.search("country"))) == sorted(ids(index.search("the"))) == ["0", "1"]
    assert ids(index.search("country AND manor")) == ["1"]
    assert ids(index.search("country -manor")) == ["0"]


def test_auto_puts_pages_with_some_words_after_those_with_all(tmp_path):
    index = index_of(tmp_path, ["zebra " * 3, f"the zebra {FILLER * 30}", "the end", "other"])
    answer = index.search("the zebra")
    assert (ids(answer), answer.relaxed, answer.total) == (["1", "0", "2"], True, 3)
    assert [hit.score for hit in answer.hits] == sorted(
        (h.score for h in answer.hits), reverse=True
    )
    assert [ids(index.search("the zebra", 1, offset))[0] for offset in range(3)] == ids(answer)
    assert [index.document(number).id for number, _ in index.top("the zebra")] == ids(answer)
    assert ids(index.search("the zebra", match="all")) == ["1"]
    for strict in ("the AND zebra", '"the zebra"', "zebra"):
        assert not index.search(strict).relaxed
    assert ids(index.search('"the end" unicorn')) == ["2"]


def test_auto_is_strict_once_ten_pages_have_every_word(sites):
    answer = sites.search("harbour tide")
    assert (answer.total, answer.relaxed) == (10, False)
    assert sites.search("harbour tide site:a.example").total == 4


def test_paging_never_repeats_or_skips(sites):
    paged = [i for offset in range(0, 1300, 50) for i in ids(sites.search("harbour", 50, offset))]
    assert paged == ids(sites.search("harbour", 5000))
    assert len(set(paged)) == 1232


def test_a_total_is_a_lower_bound_unless_it_is_exact(sites):
    quick, exact = sites.search("harbour"), sites.search("harbour", exact_total=True)
    assert (exact.total, exact.total_is_exact) == (1232, True)
    assert (quick.total, quick.total_is_exact) == (1000, False)
    assert quick.hits == exact.hits


def test_facets_count_every_match(sites):
    assert sites.search("harbour", facets=True).facets == {
        "source": {},
        "site": {"a.example": 1200, "b.example": 30, "www.b.example": 2},
        "lang": {"en": 821, "de": 411},
        "filetype": {"html": 1232},
        "category": {"Ports": 1200},
    }


@pytest.mark.parametrize(
    ("query", "total"),
    [
        ("site:b.example", 32),
        ("site:b.example/docs", 15),
        ("category:ports", 1200),
        ("site:ample", 0),
    ],
)
def test_a_filter_alone_lists_pages(sites, query, total):
    assert sites.search(query, exact_total=True).total == total


def test_a_cap_for_each_site_reaches_past_a_dominant_one(sites):
    hits = sites.search("harbour", per_site=2).hits
    assert [hit.site for hit in hits[:2]] == ["a.example"] * 2
    assert sorted(hit.site for hit in hits[2:]) == ["b.example"] * 2 + ["www.b.example"] * 2
    assert sites.search("harbour", 2, 3, per_site=2).hits == hits[3:5]


def test_context_boosts_without_filtering(sites):
    def first(**context):
        answer = sites.search("harbour", exact_total=True, context=indexlib.Context(**context))
        return answer.hits[0], answer.total

    hit, total = first(sites=["b.example"], languages=["de"])
    assert (hit.site.removeprefix("www."), hit.lang, total) == ("b.example", "de", 1232)
    assert first(page="https://b.example/docs/1")[0].url.startswith("https://b.example/docs/")
    assert first(hidden_sites=["a.example"])[1] == 32


def test_a_pasted_url_finds_its_page(sites):
    assert ids(sites.search("https://b.example/docs/17"))[0] == "b17"


def test_a_snippet_shows_the_best_place_in_a_long_page(tmp_path):
    text = f"A red herring. {FILLER * 5000}Élan! The red kite circles. {FILLER * 50}A kite."
    (hit,) = index_of(tmp_path, [text]).search("red kite").hits
    assert hit.snippet.startswith("The red kite circles.")
    assert hit.snippet in text
    assert marked(hit) == ["red", "kite"]


def test_a_match_in_the_title_alone_shows_the_opening(tmp_path):
    index = index_of(tmp_path, [{"id": "1", "title": "Export", "text": FILLER * 20}])
    (hit,) = index.search("export").hits
    assert (hit.snippet[:15], hit.highlights) == ("Nothing of note", [])


def test_corrections_and_completions_come_from_visible_pages(tmp_path):
    texts = ["red kites", "red kites", "red kitchen", "blue kitten", "lighthouse", "secretplan"]
    index = index_of(tmp_path, texts)
    assert index.search('Red "ktes" -x').suggestion == 'Red "kites" -x'
    assert (
        index.search("lihgthuose").suggestion
        == index.search("kighthouse").suggestion
        == "lighthouse"
    )
    assert index.search("red kites").suggestion is None
    assert index.complete("red ki") == ["red kites", "red kitchen"]
    assert index.complete("secr") == ["secretplan"]
    take_down(tmp_path, "5")
    eventually(lambda: not index.search("secretplan").hits)
    assert (index.complete("secr"), index.search("secretplam").suggestion) == ([], None)
    assert index.find("5") is None
    restore(tmp_path, "5")
    eventually(lambda: index.find("5"))


def test_searchers_move_to_a_new_version_and_cached_matches_do_not(tmp_path):
    index = index_of(tmp_path, ["red kite"])
    pinned = indexlib.open_index(tmp_path, version=1)

    def search_until_swapped():
        while (answer := index.search('"red kite"', facets=True)).version == 1:
            assert ids(answer) == ["0"]
            time.sleep(0.001)
        return ids(answer)

    with ThreadPoolExecutor(3) as pool:
        searches = [pool.submit(search_until_swapped) for _ in range(3)]
        store_rows(tmp_path, ["blue kite", "a red kite"])
        indexlib.build(tmp_path)
        assert [search.result() for search in searches] == [["1"]] * 3
    assert ids(pinned.search('"red kite"')) == ["0"]


@pytest.mark.parametrize(
    "options",
    [{"k": -1}, {"offset": "2"}, {"match": "most"}, {"ranking": "tfidf"}, {"per_site": 0}],
)
def test_a_wrong_option_is_named(sites, options):
    with pytest.raises(indexlib.UsageError, match=next(iter(options))):
        sites.search("harbour", **options)


def test_a_number_that_is_no_document(sites):
    for number in (-1, 1232, 2**40):
        with pytest.raises(KeyError):
            sites.document(number)


def test_a_category_is_found_whatever_quotes_it_has(tmp_path):
    name = 'The "red"  kites'
    index = index_of(tmp_path, [{"id": "a", "text": "kite", "category": name}, "kite"])
    assert ids(index.search(narrowed("kite", "category", name))) == ["a"]


def test_a_missing_file_is_found_by_the_first_query_or_by_load(tmp_path):
    index_of(tmp_path, ["kite"]).close()
    next(tmp_path.glob("index/files/*.chunk")).unlink()
    with indexlib.open_index(tmp_path) as index:
        for use in (index.load, lambda: index.search("kite")):
            with pytest.raises(indexlib.DamagedError, match="is missing"):
                use()


def test_a_searcher_stays_on_its_version_if_the_next_is_damaged(tmp_path, caplog):
    index_of(tmp_path / "next", ["kite"]).close()
    shutil.copytree(tmp_path / "next", tmp_path / "served")
    index_of(tmp_path / "next", [{"id": "new", "text": "kite"}]).close()
    max((tmp_path / "next").glob("index/files/*.chunk")).write_bytes(b"")
    with indexlib.open_index(tmp_path / "served") as index:
        shutil.copytree(tmp_path / "next/index", tmp_path / "served/index", dirs_exist_ok=True)
        eventually(lambda: index.version and "searching as before" in caplog.text)
        assert ids(index.search("kite")) == ["0"]


def test_a_searcher_leaves_a_damaged_version_that_cannot_hide_a_page(tmp_path):
    index_of(tmp_path, ["kite", "kite"]).close()
    next(tmp_path.glob("index/files/*.chunk")).write_bytes(b"")
    with indexlib.open_index(tmp_path) as index:
        take_down(tmp_path, "0")
        indexlib.build(tmp_path, full=True)
        assert ids(index.search("kite")) == ["1"]


def test_a_long_list_is_no_total_where_its_pages_are_hidden(tmp_path):
    rows = [{"id": str(n), "text": f"kite {'hawk' * (n < 30)}"} for n in range(1010)]
    index_of(tmp_path, rows).close()
    for query in ("kite", "kite OR hawk"):
        with indexlib.open_index(tmp_path) as index:
            for offset, total, is_exact in [
                (0, 1000, False),
                (995, 1006, False),
                (1000, 1010, True),
            ]:
                answer = index.search(query, offset=offset)
                assert (answer.total, answer.total_is_exact) == (total, is_exact)
    for number in range(10):
        take_down(tmp_path, str(number))
    with indexlib.open_index(tmp_path) as index:
        for query, total in [("kite", 1000), ("kite OR hawk", 1000), ("kite hawk", 20)]:
            answer = index.search(query)
            assert (answer.total, answer.total_is_exact) == (total, True)


def test_a_hit_has_its_pages_date_in_any_year(tmp_path):
    days = ["0999-01-02", "1900-03-01", "1969-12-31", "1970-01-01", "2024-02-29", "9999-12-31"]
    rows = [
        {"id": day, "text": "kite", "date": datetime.fromisoformat(f"{day}T12:00Z")} for day in days
    ]
    with index_of(tmp_path, rows) as index:
        assert {hit.id: hit.date for hit in index.search("kite").hits} == {day: day for day in days}
