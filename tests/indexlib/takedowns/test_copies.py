"""A takedown follows the content, and takes nothing else with it."""

import json

import pytest

import indexlib
from indexlib.corpus.writer import FetchWriter
from indexlib.indexing.build import build
from indexlib.maintenance.checking import check
from indexlib.maintenance.compaction import compact
from indexlib.maintenance.removal import restore, take_down
from indexlib.sketches import fingerprint
from indexlib.takedowns.log import Takedowns
from indexlib.versions.history import rollback
from tests.support.corpora import add, answers, command, found, page, prose, tombstone
from tests.support.old_formats import add_in_format_1

FRONT, TEAM, TWIN, PRINT, OTHER, NEW = (
    f"http://a.test/{path}" for path in ("", "team/", "team/index.html", "print/7", "other", "new")
)
SECRET = f"page zebrafinch {prose(1, 300)}"
NEARLY, EDITED = f"{SECRET}\nPrinted from {PRINT}", f"{SECRET} {prose(2, 40)}"
REWRITTEN, WELCOME, UNRELATED, MISSING = (f"page {prose(seed, 100)}" for seed in range(3, 7))


@pytest.fixture
def data(tmp_path):
    texts = {FRONT: WELCOME, TEAM: SECRET, TWIN: SECRET, PRINT: NEARLY, OTHER: UNRELATED}
    add(tmp_path, *(page(url, text) for url, text in texts.items()))
    build(tmp_path)
    return tmp_path


def shown(data):
    """What the corpus's readers see at once. A search must find no other page after a build."""
    urls = set(indexlib.read_corpus(data, ["url"])["url"].to_pylist())
    build(data)
    assert set(found(data)) <= urls
    return urls


@pytest.mark.parametrize("url", [TEAM, TWIN, PRINT])
def test_copies_go_and_come_back_with_the_page_and_are_named(data, capsys, url):
    copies = sorted({TEAM, TWIN, PRINT} - {url})
    with indexlib.open_index(data) as index:
        assert index.complete("zebra")
    done = json.loads(command(capsys, data, "remove", url, "--json")[1])
    assert (done["hidden"], done["copies"], done["warnings"]) == (3, copies, [])
    with indexlib.open_index(data) as index:
        assert not any([*map(index.find, copies), index.complete("zebra")])
        assert index.search("zebrafinch").total == 0
        assert index.search("zebrafinhc").suggestion is None
    assert f"a copy of {url}" in command(capsys, data, "get", copies[0])[2]
    assert f"{copies[0]}, a copy of {url}" in command(capsys, data, "status")[1]
    assert shown(data) == {FRONT, OTHER}
    assert restore(data, url).copies == copies
    assert found(data, "zebrafinch") and len(shown(data)) == 5


CHANGES = {
    "edited": [page(TEAM, EDITED)],
    "deleted": [tombstone(TEAM)],
    "both rewritten": [page(TWIN, REWRITTEN), page(TEAM, REWRITTEN)],
    "only the twin edited": [tombstone(TEAM), page(TWIN, EDITED), page(NEW, EDITED)],
    "a later copy": [page(NEW, NEARLY)],
    "a twin of the edit": [page(TEAM, EDITED), page(NEW, EDITED)],
    "a twin of the rewrite": [page(NEW, REWRITTEN), page(TEAM, REWRITTEN)],
    "moved": [tombstone(TEAM, NEW), page(NEW, SECRET)],
    "moved and rewritten": [tombstone(TEAM, NEW), page(NEW, REWRITTEN)],
    "replaced by the front page": [page(TEAM, WELCOME)],
    "replaced by a new front page": [page(TEAM, REWRITTEN), page(FRONT, REWRITTEN)],
    "replaced by another page": [page(TEAM, UNRELATED)],
    "replaced by a soft 404": [page(TEAM, MISSING), page(OTHER, MISSING)],
    "sent to the front page": [tombstone(TEAM, FRONT)],
    "sent to another page": [tombstone(TEAM, OTHER)],
}


@pytest.mark.parametrize("upkeep", ["none", "purge"])
@pytest.mark.parametrize("change", CHANGES)
def test_what_happens_to_a_removed_page_later(data, change, upkeep):
    take_down(data, TEAM)
    for row in CHANGES[change]:
        if upkeep == "purge":
            compact(data, purge=True)
        add(data, row)
    assert shown(data) == {FRONT, OTHER}
    compact(data)
    assert shown(data) == {FRONT, OTHER}


@pytest.mark.parametrize(
    "change", sorted({*CHANGES} - {"replaced by another page", "only the twin edited"})
)
def test_what_happened_to_a_page_before_it_was_removed(data, change):
    add(data, *CHANGES[change])
    take_down(data, TEAM)
    assert found(data, "zebrafinch") == []
    assert shown(data) == {FRONT, OTHER}


def test_a_purge_keeps_no_text_and_knows_the_edits_that_the_crawler_only_logs(data):
    take_down(data, TEAM)
    assert compact(data, purge=True).purged == 3
    assert not any(b"zebrafinch" in path.read_bytes() for path in data.rglob("*.*"))
    with FetchWriter(data) as log:
        log.add({"url": TEAM, "outcome": "taken down", "fingerprint": fingerprint("", REWRITTEN)})
    add(data, page(NEW, REWRITTEN))
    assert shown(data) == {FRONT, OTHER}
    assert not check(data).problems
    assert restore(data, TEAM).to_refetch == [PRINT, TEAM, TWIN]
    compact(data)
    assert not [*(data / "takedowns/records").iterdir()]


def test_a_page_that_was_purged_with_no_records_saved_is_known_from_the_fetch_log(data):
    with FetchWriter(data) as log:
        log.add({"url": NEW, "outcome": "stored", "fingerprint": fingerprint("", SECRET)})
    Takedowns(data).add(NEW)
    Takedowns(data).mark_purged([NEW])
    assert shown(data) == {FRONT, OTHER}


def test_a_running_searcher_never_shows_a_copy_that_a_build_brings(data, monkeypatch):
    monkeypatch.setitem(indexlib.search.reloader.SECONDS_BETWEEN_LOOKS, True, 0)
    take_down(data, TEAM)
    with indexlib.open_index(data) as index:
        add(data, page(NEW, SECRET), tombstone(TEAM), tombstone(TWIN), tombstone(PRINT))
        build(data)
        assert (index.search("zebrafinch").total, index.version) == (0, 2)


def test_a_page_that_was_a_copy_is_hidden_only_in_the_versions_where_it_was(data, capsys):
    add(data, page(TEAM, REWRITTEN), page(TWIN, MISSING), tombstone(PRINT))
    build(data)
    compact(data)
    assert take_down(data, TEAM).copies == []
    assert set(found(data)) == {FRONT, OTHER, TWIN}
    assert PRINT not in command(capsys, data, "diff", 1, 2)[1]
    rollback(data)
    assert set(found(data)) == {FRONT, OTHER}


def test_a_copy_can_be_restored_alone_until_the_next_removal(data):
    take_down(data, TEAM)
    assert restore(data, PRINT).restored == [PRINT]
    compact(data)
    assert shown(data) == {FRONT, OTHER, PRINT}
    take_down(data, TWIN)
    assert shown(data) == {FRONT, OTHER}


def test_a_restored_page_stays_hidden_while_its_twin_is_removed(data, capsys):
    take_down(data, TEAM)
    take_down(data, TWIN)
    assert f"as a copy of {TWIN}" in command(capsys, data, "restore", TEAM)[2]
    assert shown(data) == {FRONT, OTHER}
    restore(data, TWIN)
    assert len(shown(data)) == 5


def test_a_prefix_takes_the_copies_that_lie_outside_it(data):
    done = take_down(data, "a.test/team", prefix=True)
    assert (done.hidden, done.copies) == (3, [PRINT])


@pytest.mark.parametrize(("target", "left"), [(TEAM, 2), (FRONT, 5)])
def test_removing_a_redirect_hides_its_target_unless_that_is_the_front_page(data, target, left):
    add(data, tombstone("http://a.test/old", NEW), tombstone(NEW, target))
    done = take_down(data, "http://a.test/old")
    assert len(shown(data)) == left
    assert any(FRONT in warning for warning in done.warnings) == (target == FRONT)


def test_the_target_of_a_removed_redirect_is_followed_through_its_edits(data):
    add(data, tombstone("http://a.test/old", TEAM))
    take_down(data, "http://a.test/old")
    add(data, page(TEAM, REWRITTEN), page(NEW, REWRITTEN), page(f"{NEW}/2", SECRET))
    assert shown(data) == {FRONT, OTHER}


def test_a_copy_of_text_that_only_the_index_had_is_followed_too(data):
    add(data, page(TEAM, REWRITTEN))
    compact(data)
    assert take_down(data, TEAM).copies == [PRINT, TWIN]
    add(data, page(NEW, SECRET))
    assert shown(data) == {FRONT, OTHER}


def test_the_front_page_goes_with_its_own_index_file(data):
    add(data, page(f"{FRONT}index.html", WELCOME))
    assert take_down(data, f"{FRONT}index.html").copies == [FRONT]


@pytest.mark.parametrize(("path", "hidden"), [("user/login", 1), ("404.html", 1), ("news/404", 2)])
def test_a_login_or_error_page_stays_when_a_removed_page_shows_it(data, path, hidden):
    add(data, page(FRONT + path, MISSING), page(NEW, MISSING))
    assert take_down(data, NEW).hidden == hidden


@pytest.mark.parametrize(
    ("text", "others"), [("", 1), ("Loading...", 1), ("Enable JavaScript to run this app.", 2)]
)
def test_a_trivial_text_takes_no_unrelated_page_down(data, text, others):
    add(data, *(page(f"{NEW}/{number}", text) for number in range(others + 1)))
    assert take_down(data, f"{NEW}/0").hidden == 1


SCAN = {"filetype": "pdf", "body": b"%PDF-1.4 " + bytes(range(256))}
PHOTO = {"filetype": "html", "body": b'<title>Staff</title><img src="/staff.jpg">'}
PHOTO_WITH_SCRIPT = PHOTO | {"body": PHOTO["body"] + b'<script src="/site.js"></script>'}
APP = {"filetype": "html", "body": b'<div id="app"></div><script src="/app.js"></script>'}


@pytest.mark.parametrize(
    ("content", "urls", "hidden"),
    [
        (SCAN, 3, 3),
        (PHOTO, 3, 3),
        (PHOTO_WITH_SCRIPT, 2, 2),
        (PHOTO_WITH_SCRIPT, 3, 1),
        (APP, 2, 1),
    ],
)
def test_pages_without_text_are_compared_by_their_bytes(data, content, urls, hidden):
    add(data, *(page(f"{NEW}/{number}", "", **content) for number in range(urls)))
    add(data, page(f"{NEW}/different", "", **content | {"body": content["body"] + b" "}))
    assert take_down(data, f"{NEW}/0").hidden == hidden
    assert len(shown(data)) == 6 + urls - hidden


def test_copies_that_an_earlier_release_stored_are_hidden_before_the_next_build(data):
    add_in_format_1(data, page(f"{NEW}/text", SECRET))
    for name in ("scan", "same-scan"):
        add_in_format_1(data, page(f"{NEW}/{name}", "", **SCAN))
    Takedowns(data).add(TEAM)  # with no findings, as that release wrote it
    assert take_down(data, f"{NEW}/scan").copies == [f"{NEW}/same-scan"]
    assert shown(data) == {FRONT, OTHER}


def test_a_later_copy_of_a_purged_scan_is_hidden(data):
    add(data, page(NEW, "", **SCAN), tombstone(f"{FRONT}old", NEW))
    take_down(data, f"{FRONT}old")
    compact(data, purge=True)
    add(data, page(f"{NEW}/again", "", **SCAN))
    assert shown(data) == {FRONT, TEAM, TWIN, PRINT, OTHER}


def test_the_link_text_of_a_removed_page_and_of_its_copies_finds_nothing(data):
    links = [(OTHER, "wagtail"), (OTHER, "plover")]
    add(data, page(TEAM, SECRET, links), page(TWIN, SECRET, links), page(FRONT, WELCOME, links[1:]))
    build(data)
    take_down(data, TEAM)
    assert build(data).indexed == 0
    assert (found(data, "wagtail"), found(data, "plover")) == ([], [OTHER])
    incremental = answers(data)
    build(data, full=True)
    assert answers(data) == incremental
    restore(data, TEAM)
    build(data)
    assert found(data, "wagtail") == [OTHER]


def test_copies_outlast_the_folding_of_files(data):
    take_down(data, TEAM)
    for number in range(20):
        Takedowns(data).add(f"id {number}")
    assert set(found(data)) == {FRONT, OTHER}
