import random

import pytest

from indexlib.indexing.build import build
from indexlib.indexing.graph.ranks import load_ranks
from indexlib.sketches import are_near_duplicates
from indexlib.takedowns.log import Takedowns
from tests.support.corpora import add, found, page, prose, tombstone, unpack

TEXT = f"page {prose(0, 300)}"


def url(path):
    return f"http://a.test/{path}"


def results(data, *rows):
    add(data, *rows)
    build(data)
    return set(found(data))


def test_copies_are_one_result_that_inherits_their_links(tmp_path):
    copies = [page(url("a"), TEXT), page(url("copy"), TEXT), page(url("near"), f"{TEXT} 12:31")]
    copies[1]["links"] = [(url("hub"), "outward", False)]
    hub = page(url("hub"), links=[(url("copy"), "heron"), (url("near"), "egret"), url("a")])
    assert results(tmp_path, *copies, hub) == {url("a"), url("hub")}
    assert found(tmp_path, "heron egret") == [url("a")]
    assert found(tmp_path, "outward") == [url("hub")]
    ranks = load_ranks(tmp_path)
    assert [ranks.representative(url(p)) for p in ("copy", "near", "a")] == [url("a")] * 2 + [None]


def test_no_anchor_word_of_a_copy_is_lost(tmp_path):
    mirror, words = "http://b.test/a", [f"label{number}" for number in range(21)]
    rows = [
        page(url("a"), TEXT, [(mirror, words[0]), (url("a"), "itself")], canonical=url("a")),
        page(mirror, TEXT),
        page("http://b.test/", "index", [(mirror, word) for word in words[1:13]]),
        page("http://c.test/", "index", [(url("a"), word) for word in words[13:17]]),
        page("http://c.test/more", "more", [(mirror, word) for word in words[17:]]),
    ]
    assert results(tmp_path, *rows) == {url("a")}
    for word in words:
        assert found(tmp_path, f"{word} site:b.test") == [mirror]
    assert found(tmp_path, "itself") == []


def test_a_page_that_is_taken_down_stands_for_no_other(tmp_path):
    results(tmp_path, page(url("a"), "page"), page(url("b"), "page"))
    Takedowns(tmp_path).add(url("a"))  # the text is too short for its copy to follow
    build(tmp_path)
    assert load_ranks(tmp_path).representative(url("b")) is None


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (page(url("longer"), TEXT), page(url("b"), TEXT, canonical=url("longer"), depth=0)),
        (page(url("longer"), TEXT, depth=0), page(url("b"), TEXT, depth=1)),
        (page("https://a.test/", TEXT), page("http://a.test/", TEXT)),
        (page(url("z"), TEXT), page(url("a/index.html"), TEXT)),
        (page(url("a"), TEXT), page(url("b"), TEXT)),
    ],
    ids=["canonical", "seed", "https", "short", "alphabet"],
)
def test_which_page_stands_for_its_group(tmp_path, first, second):
    assert results(tmp_path, second, first) == {first["url"]}


def test_distinct_pages_are_never_merged(tmp_path):
    menu = prose(1, 60)
    rows = [
        page(url(""), TEXT),
        page(url("wrong-canonical"), f"page {prose(2, 300)}", canonical=url("")),
        page(url("canonical-elsewhere"), canonical="file:///etc/x"),
        page(url("1"), f"page {menu} The ferry leaves at dawn from the northern pier."),
        page(url("2"), f"page {menu} Tickets are sold only in the old customs house."),
        page(url("scan-1"), "", title="page"),
        page(url("scan-2"), "", title="page"),
        page(url("own"), TEXT, id="d1", has_own_id=True),
        page(url("own"), TEXT, id="d2", has_own_id=True),
    ]
    assert results(tmp_path, *rows) == {row.get("id", row["url"]) for row in rows}


def drifting_pages():
    words = TEXT.split()
    for number in range(40):
        words[1 + 7 * number] = f"changed{number}"
        yield page(url(f"{number:02}"), " ".join(words))


def test_a_chain_of_small_differences_loses_no_distinct_page(tmp_path):
    rows = {row["url"]: row for row in drifting_pages()}
    assert 5 < len(results(tmp_path, *rows.values())) < 30
    ranks = load_ranks(tmp_path)
    for alias, row in rows.items():
        if standing := ranks.representative(alias):
            assert are_near_duplicates(unpack([row["sketch"]]), unpack([rows[standing]["sketch"]]))


def test_the_order_of_arrival_does_not_matter(tmp_path):
    rows = [*drifting_pages(), *(page(url(f"copy{n}"), TEXT) for n in range(5))]
    outcomes = []
    for seed in range(3):
        random.Random(seed).shuffle(rows)
        results(tmp_path / str(seed), *rows[:20])
        outcomes.append(results(tmp_path / str(seed), *rows[20:]))
    assert outcomes[0] == outcomes[1] == outcomes[2]


def test_a_copy_steps_in_when_the_representative_goes(tmp_path):
    assert results(tmp_path, page(url("a"), TEXT), page(url("b"), TEXT)) == {url("a")}
    assert results(tmp_path, tombstone(url("a"))) == {url("b")}
