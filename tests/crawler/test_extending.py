"""What can be changed by configuration alone. The components are the manual's examples."""

import json
import re
from pathlib import Path
from types import SimpleNamespace

import pytest

from tests.support.crawling import crawl
from tests.support.web import Site, page

MANUAL = Path(__file__).parents[2] / "docs" / "extending.md"


@pytest.fixture(scope="module")
def web(tmp_path_factory):
    folder = tmp_path_factory.mktemp("extending")
    examples = re.findall(r"```python\n(.*?)```", MANUAL.read_text(), re.DOTALL)
    (folder / "mine.py").write_text("\n".join(examples))
    pages = {f"/{name}": page(name) for name in ("kept", "draft", "break")}
    pages["/drop"] = page("drop", text="A stub.")
    with Site({"/": page("home", *pages), **pages}) as site:
        done = crawl(
            folder / "data",
            *(site, "memo://desk/"),
            options=["-o", str(folder / "out.jsonl")],
            environment={"PYTHONPATH": str(folder)},
            FRONTIER="mine.ShortestFirst",
            URL_FILTERS="mine.no_drafts",
            DOWNLOAD_HANDLERS=json.dumps({"memo": "mine.MemoHandler"}),
            ITEM_PIPELINES=json.dumps(
                {"mine.NoStubs": 500, "tests.support.crawl_plugins.Fussy": 600}
            ),
            USER_AGENT="Librarian/2",
        )
        yield SimpleNamespace(site=site, crawl=done, feed=folder / "out.jsonl")


def test_a_protocol_module_adds_a_scheme(web):
    assert {"memo://desk/", "memo://desk/second"} <= web.crawl.pages.keys()


def test_a_url_filter_keeps_urls_out(web):
    assert not web.site.asked("/draft")


def test_a_pipeline_that_drops_or_fails_costs_that_page_alone(web):
    assert web.crawl.paths(web.site) == {"/", "/kept"}
    assert [web.crawl.outcome(web.site.url(p)) for p in ("/drop", "/break")] == [
        "dropped",
        "failed",
    ]
    assert "4 pages stored" in web.crawl.output


def test_scrapys_feeds_and_user_agent_keep_their_meaning(web):
    exported = [json.loads(line)["url"] for line in web.feed.read_text().splitlines()]
    assert sorted(exported) == sorted(web.crawl.pages)
    assert {asked.headers["User-Agent"] for asked in web.site.log} == {"Librarian/2"}


def test_a_local_folder_is_crawled_and_refreshed_without_leaving_it(tmp_path):
    root = tmp_path / "my café"
    (root / "a b").mkdir(parents=True)
    (tmp_path / "outside.txt").write_text("outside the folder")
    (root / "way-out.txt").symlink_to(tmp_path / "outside.txt")
    (root / "loop").symlink_to(root)
    (root / ".hidden.txt").write_text("hidden words")
    (root / "a b" / "50% #1.txt").write_text("plain words")
    (root / "index.html").write_text(page("index", "../outside.txt", "a%20b"))
    first = crawl(tmp_path / "data", str(root))
    assert set(first.pages) == {(root / n).as_uri() for n in ("index.html", "a b/50% #1.txt")}
    (root / "index.html").unlink()
    (root / "new.md").write_text("# New notes")
    second = crawl(tmp_path / "data", mode="refresh")
    assert set(second.pages) == {(root / n).as_uri() for n in ("new.md", "a b/50% #1.txt")}
