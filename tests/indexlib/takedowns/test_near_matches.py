"""A copy shows what the removed page showed. A page with words of its own is only named."""

import pytest

import indexlib
from indexlib.indexing.build import build
from indexlib.maintenance.compaction import compact
from indexlib.maintenance.removal import take_down
from indexlib.takedowns.wording import Wording
from tests.support.corpora import add, page, prose, tombstone
from tests.support.old_formats import add_in_format_1

SITE, GONE = "http://a.test/", "http://a.test/gone"
BODY = prose(1, 240)


def entry(name="Ann Finch", phone="555 0134"):
    return f"Name: {name}. Phone {phone}. {BODY}"


def visible(data):
    return set(indexlib.read_corpus(data, ["url"])["url"].to_pylist())


@pytest.mark.parametrize(
    ("first", "second", "is_copy"),
    [
        ("Generated at 2026-03-01 10:11:12 UTC", "Generated at 2026-03-02 09:00:41 UTC", True),
        ("Tue, 29 Dec 2026 10:11:12 GMT", "Wed, 30 Dec 2026 11:00:00 GMT", True),
        ("Page rendered in 0.04 seconds", "Page rendered in 0.12 seconds", True),
        ("Views: 1,204", "Views: 7", True),
        ("You are visitor number 12.", "You are visitor number 13.", True),
        ("Printed from http://b.test/1", "Printed from http://b.test/2?print=1", True),
        (f"Link: {GONE}", f"Link: {SITE}copy", True),
        ("Served by web-01 | v2.3.1", "Served by web-02 | v2.4.0", True),
        ("Powered by Wiki 1.2", "Powered by Wiki 1.3", True),
        ("Call Ann today", "Call Ann Finch today or write", True),
        ("Fixed in 4711", "Fixed in 9042", False),
        ("Fixed in version 4.7", "Fixed in version 4.7.1", False),
        ("Opens at 10:00", "Opens at 11:00", False),
        ("Host: Ann", "Host: Bob", False),
        ("Balance -5", "Balance 5", False),
        ("担当は田中です", "担当は山本です", False),
        ("Call Ann", "", False),
        ("", prose(2, 200), False),
    ],
)
def test_what_may_differ_in_a_copy(first, second, is_copy):
    removed = Wording("", f"{BODY}\n{first}", GONE)
    assert Wording("", f"{BODY}\n{second}", f"{SITE}copy").shows(removed.outline) == is_copy


COPIES = [
    page(f"{SITE}print", entry(), title="Staff (print)"),
    page(f"{SITE}rebranded", f"People\n{entry()}", title="NewCo | People"),
    page(f"{SITE}added", f"{prose(3, 20)} {entry()} {prose(4, 20)}", title="Staff"),
    page(f"{SITE}alias", entry(phone="on request"), title="Print", canonical=GONE),
]
NEAR = [
    page(f"{SITE}bob", entry("Bob Wren", "555 0177"), title="Staff"),
    page(f"{SITE}blank", BODY, title="Staff"),
]
UNRELATED = page(f"{SITE}unrelated", prose(5, 240), title="Staff", canonical=GONE)
LEFT = {row["url"] for row in (*NEAR, UNRELATED)}


@pytest.mark.parametrize("store", [add, add_in_format_1])
def test_copies_are_hidden_and_near_matches_are_named(tmp_path, store):
    for row in (page(GONE, f"Staff\n{entry()}", title="Staff"), *COPIES, *NEAR, UNRELATED):
        store(tmp_path, row)
    [warning] = take_down(tmp_path, GONE).warnings
    assert f"content: {SITE}blank, {SITE}bob. " in warning
    assert compact(tmp_path, purge=True).purged == 1 + len(COPIES)
    assert visible(tmp_path) == LEFT


def test_the_same_holds_for_an_edit_and_for_pages_that_come_after_a_purge(tmp_path):
    add(tmp_path, page(GONE, entry(phone="555 0001"), title="Staff"))
    take_down(tmp_path, GONE)
    add(tmp_path, page(GONE, entry(), title="Staff"))
    compact(tmp_path, purge=True)
    compact(tmp_path)
    assert not any(b"finch" in path.read_bytes().lower() for path in tmp_path.rglob("*.json"))
    add(tmp_path, *COPIES, *NEAR, UNRELATED)
    assert visible(tmp_path) == LEFT


def test_the_same_holds_for_a_text_that_only_the_index_has(tmp_path):
    add(tmp_path, page(GONE, entry(), title="Staff"), *COPIES, *NEAR, UNRELATED)
    build(tmp_path)
    add(tmp_path, tombstone(GONE))
    compact(tmp_path)
    take_down(tmp_path, GONE)
    assert visible(tmp_path) == LEFT


@pytest.mark.parametrize("later", [tombstone(GONE, NEAR[0]["url"]), NEAR[0] | {"url": GONE}])
def test_a_colleagues_page_stays_when_it_takes_the_removed_ones_place(tmp_path, later):
    add(tmp_path, page(GONE, entry(), title="Staff"), NEAR[0])
    take_down(tmp_path, GONE)
    add(tmp_path, later)
    assert visible(tmp_path) == {NEAR[0]["url"]}


@pytest.mark.parametrize(("text", "others"), [(BODY, 3), (prose(1, 12), 1)])
def test_the_title_counts_where_the_text_tells_little(tmp_path, text, others):
    add(tmp_path, *(page(f"{SITE}{n}", text, title=f"Photo {n}") for n in range(others + 1)))
    done = take_down(tmp_path, f"{SITE}0")
    assert done.hidden == 1 and f"{SITE}1" in done.warnings[0]


def test_removing_a_print_view_hides_its_canonical_page(tmp_path):
    add(tmp_path, page(GONE, f"{entry()} Close this window", canonical=f"{SITE}ann"))
    add(tmp_path, page(f"{SITE}ann", entry()))
    assert take_down(tmp_path, GONE).copies == [f"{SITE}ann"]


def test_a_front_page_that_shows_the_article_is_named_and_spares_no_copy(tmp_path):
    add(tmp_path, page(GONE, BODY), page(f"{SITE}twin", BODY), page(SITE, BODY, title="Home"))
    done = take_down(tmp_path, GONE)
    assert done.copies == [f"{SITE}twin"] and f"content: {SITE}. " in done.warnings[0]
