import pytest

from indexlib.indexing.build import build
from indexlib.maintenance.checking import check
from indexlib.takedowns.visible import read_corpus
from tests.support.corpora import add, command, found, page
from tests.support.old_formats import add_in_format_1
from tests.support.serving import FULL_SPEED, freshdex, html_page, static_site

MANUAL = "http://127.0.0.1:8000/freshdex-manual/"


def import_a_page(capsys, data):
    (data / "own.jsonl").write_text('{"id": "own", "text": "a page"}')
    assert command(capsys, data, "import", data / "own.jsonl")[0] == 0


def test_the_demo_of_the_first_release_gives_way(tmp_path, capsys):
    add_in_format_1(tmp_path, page(MANUAL))
    build(tmp_path)
    (tmp_path / "frontier").mkdir()
    import_a_page(capsys, tmp_path)
    build(tmp_path)
    assert found(tmp_path) == ["own"]
    assert not (tmp_path / "frontier").exists()
    assert not check(tmp_path).problems


def test_it_gives_way_to_a_crawl_too(tmp_path):
    add_in_format_1(tmp_path, page(MANUAL))
    with static_site(tmp_path / "site", {"index.html": html_page("Own", "<p>mine")}) as site:
        freshdex("crawl", site, *FULL_SPEED, "--data", tmp_path)
    assert read_corpus(tmp_path)["id"].to_pylist() == [site]


@pytest.mark.parametrize(
    ("write", "url"),
    [
        (add_in_format_1, "http://127.0.0.1:8000/wiki/"),
        (add_in_format_1, "http://search.example/freshdex-manual/"),
        (add, MANUAL + "crawled-on-purpose"),
    ],
)
def test_a_folder_with_other_pages_is_never_discarded(tmp_path, capsys, write, url):
    write(tmp_path, page(url))
    add_in_format_1(tmp_path, page(MANUAL))
    import_a_page(capsys, tmp_path)
    assert set(read_corpus(tmp_path)["id"].to_pylist()) == {url, MANUAL, "own"}
