from collections import Counter

import pytest

from indexlib.indexing import segments
from indexlib.indexing.build import build
from indexlib.indexing.graph.ranks import load_ranks
from tests.support.corpora import add, found, page, prose, tombstone

TARGET = "http://a.test/target"


@pytest.fixture
def credited(tmp_path, monkeypatch):
    """Builds the rows, and counts the anchor texts that the encoder is given."""
    counts, encode = Counter(), segments.encode_anchors

    def counting(texts, languages):
        counts.update(filter(None, "\x1f".join(texts.to_pylist()).split("\x1f")))
        return encode(texts, languages)

    def run(*rows):
        add(tmp_path, page(TARGET), *rows)
        build(tmp_path)
        return counts

    monkeypatch.setattr(segments, "encode_anchors", counting)
    return run


def linking(site, count, text, start=0):
    return [page(f"http://{site}/{n}", links=[(TARGET, text)]) for n in range(start, start + count)]


def test_anchor_text_is_credited_through_redirects(tmp_path):
    add(
        tmp_path,
        page("http://a.test/", links=[("http://a.test/r0", "heron"), ("http://a.test/x", "egret")]),
        *(tombstone(f"http://a.test/r{n}", f"http://a.test/r{n + 1}") for n in range(5)),
        tombstone("http://a.test/r5", TARGET),
        tombstone("http://a.test/x", "http://a.test/y"),
        tombstone("http://a.test/y", "http://a.test/x"),
        page(TARGET),
    )
    build(tmp_path)
    assert found(tmp_path, "heron") == [TARGET]
    assert found(tmp_path, "egret") == []


def test_a_noindex_page_is_no_result_but_its_links_count(tmp_path):
    add(tmp_path, page("http://a.test/", links=[(TARGET, "heron")], noindex=True), page(TARGET))
    build(tmp_path)
    assert found(tmp_path, "page") == found(tmp_path, "heron") == [TARGET]


def test_a_row_with_its_own_id_gets_the_links_to_its_url(tmp_path):
    add(tmp_path, page(TARGET, id="d1", has_own_id=True), *linking("a.test", 1, "heron"))
    build(tmp_path)
    assert found(tmp_path, "heron") == ["d1"]


def test_nofollow_self_and_superseded_links_count_for_nothing(credited):
    assert not credited(
        page(TARGET, links=[(TARGET, "myself")]),
        page("http://a.test/1", links=[(TARGET, "advert", True), (TARGET, None)]),
        page("http://a.test/2", links=[(TARGET, "earlier")]),
        page("http://a.test/2"),
    )


def test_repeats_within_a_site_count_by_their_logarithm(credited):
    once = page("http://a.test/once", links=[(TARGET, "once")] * 9)
    rows = [*linking("a.test", 4, "four"), *linking("a.test", 33, "many", start=10), once]
    others = [page(f"http://a.test/other{n}") for n in range(40)]
    assert credited(*rows, *others) == {"once": 1, "four": 3, "many": 6}


def test_a_link_on_most_of_a_sites_pages_counts_once(credited):
    assert credited(*linking("a.test", 64, "Home")) == {"Home": 1}


def test_other_sites_count_once_each_and_for_a_few_texts(credited):
    cited = [row for site in "bcd" for row in linking(f"{site}.test", 1, "cited")]
    varied = [row for n in range(50) for row in linking("farm.test", 1, f"spam {n}", start=n)]
    counts = credited(*cited, *varied, *linking("farm.test", 50, "spam", start=50))
    assert (counts["cited"], counts["spam"], counts.total()) == (3, 1, 7)


def honest_web():
    best = "http://birds.test/kite"
    return best, [
        page(best, f"The red kite is a bird of prey. {prose(0, 60)}", title="Red kite"),
        *(page(f"http://{site}.test/", links=[(best, "red kite")], depth=0) for site in "pqr"),
    ]


def farm(site, target):
    spam = page(target, f"Buy a red kite here. {prose(1, 60)}", title="Red kite")
    return [
        spam,
        *(page(f"http://{site}/{n}", links=[(target, "red kite")] * 5) for n in range(300)),
    ]


@pytest.mark.parametrize("farm_site", ["farm.test", "spam.test"])
def test_a_link_farm_does_not_take_first_place(tmp_path, farm_site):
    best, web = honest_web()
    add(tmp_path, *web, *farm(farm_site, "http://spam.test/buy"))
    build(tmp_path)
    assert found(tmp_path, "red kite")[:2] == [best, "http://spam.test/buy"]


def test_one_sites_many_links_give_less_pagerank_than_three_sites(tmp_path):
    best, web = honest_web()
    add(tmp_path, *web, *farm("farm.test", "http://spam.test/buy"))
    build(tmp_path)
    honest, spam = load_ranks(tmp_path).pagerank([best, "http://spam.test/buy"])
    assert honest > spam


def test_bias_to_the_seeds_starves_a_farm_of_many_sites(tmp_path):
    best, web = honest_web()
    spam = "http://spam.test/buy"
    add(tmp_path, *web, page(spam), *(page(f"http://f{n}.test/", links=[spam]) for n in range(99)))
    build(tmp_path)
    honest, boosted = load_ranks(tmp_path).pagerank([best, spam])
    build(tmp_path, seed_bias=0.9)
    trusted, starved = load_ranks(tmp_path).pagerank([best, spam])
    assert honest < boosted
    assert trusted > 5 * starved
