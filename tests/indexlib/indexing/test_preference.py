"""Which copy of a page is shown."""

from datetime import UTC, datetime

import pytest

from indexlib.indexing.build import build
from tests.support.corpora import add, found, page, prose, tombstone

SITE = "http://a.test"
CHAPTERS = ["", "guide", "guide/install", "guide/install/windows"]


def manual(version, others=(), depth=None):
    """Each page links to the next, to the top, and to itself in the `others`."""
    urls = [f"{SITE}/{version}/{chapter}" for chapter in CHAPTERS]
    for number, chapter in enumerate(CHAPTERS):
        links = [
            *urls[number + 1 : number + 2],
            urls[0],
            *(f"{SITE}/{v}/{chapter}" for v in others),
        ]
        text = f"manual {prose(number, 100)}"
        yield page(urls[number], text, links, depth=None if number else depth)


def front(*versions, path="/", **columns):
    return page(SITE + path, "front", [f"{SITE}/{version}/" for version in versions], **columns)


def shown(data, *rows):
    add(data, *rows)
    build(data)
    return found(data, "manual")


def all_of(version):
    return {f"{SITE}/{version}/{chapter}" for chapter in CHAPTERS}


@pytest.mark.parametrize("linked", ["latest", "2.0", "1.0"])
@pytest.mark.parametrize("has_switcher", [False, True])
def test_the_front_pages_choice_holds_for_deep_pages(tmp_path, linked, has_switcher):
    versions = ["1.0", "2.0", "latest"]
    rows = [row for v in versions for row in manual(v, versions * has_switcher, depth=0)]
    assert set(shown(tmp_path, front(linked), *rows)) == all_of(linked)
    for version in versions:
        assert set(found(tmp_path, f"site:a.test/{version}")) == all_of(version)


@pytest.mark.parametrize(
    "start", [front("9", path="/start", depth=0), tombstone(f"{SITE}/", f"{SITE}/9/")]
)
def test_a_seed_or_a_redirect_is_a_front_page(tmp_path, start):
    assert set(shown(tmp_path, start, *manual("9"), *manual("10", depth=0))) == all_of("9")


def test_a_link_more_or_less_does_not_outweigh_the_version(tmp_path):
    notes = page(f"{SITE}/9/notes", links=[f"{SITE}/9/guide"])
    rows = front("9", "10"), notes, *manual("9"), *manual("10")
    assert set(shown(tmp_path, *rows)) == all_of("10")


def test_far_more_links_do(tmp_path):
    fans = [page(f"http://fan.test/{n}", links=[f"{SITE}/9/guide"]) for n in range(5)]
    assert f"{SITE}/9/guide" in shown(tmp_path, *fans, *manual("9"), *manual("10"))


def test_a_canonical_link_outweighs_all(tmp_path):
    rows = [row | {"canonical": row["url"].replace("/10/", "/9/")} for row in manual("10")]
    assert set(shown(tmp_path, front("10"), *rows, *manual("9"))) == all_of("9")


@pytest.mark.parametrize(
    "newest_first",
    [
        ["latest/x", "10/x", "9.6/x", "9/x", "devel/x"],
        ["x/page", "3.10/x", "3.9/x", "2.x/x", "3.11rc1/x"],
        ["v10/x", "v9/x"],
        ["guide-1.10.pdf", "guide-1.9.pdf"],
        ["x?version=10", "x?version=9"],
        ["item/7", "item/4711"],  # no versions, so the shorter
    ],
)
def test_the_newest_version_is_first(tmp_path, newest_first):
    urls = [f"http://10.0.0.1/{path}" for path in newest_first]
    add(tmp_path, *(page(url, "manual") for url in urls))
    build(tmp_path)
    for place, url in enumerate(urls):
        excluded = " ".join(f'-site:"{newer}"' for newer in urls[:place])
        assert found(tmp_path, f"manual {excluded}") == [url]


def test_the_later_date_is_first(tmp_path):
    dates = {
        "a": None,
        "b": datetime(2020, 1, 1, tzinfo=UTC),
        "c": datetime(2021, 1, 1, tzinfo=UTC),
    }
    rows = [page(f"{SITE}/{name}", "manual", date=date) for name, date in dates.items()]
    assert shown(tmp_path, *rows) == [f"{SITE}/c"]
