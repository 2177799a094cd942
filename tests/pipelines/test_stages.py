"""The stages inside a real crawl, with the manual's own converter and analyzer plugged in."""

import json
import re
import shutil

import pytest

from crawler.cli import main
from indexlib.takedowns.visible import read_corpus
from pipelines.analyzers import Analyzers
from pipelines.convert.formats import FORMATS
from pipelines.items import PageItem
from tests.support.crawling import crawl
from tests.support.documents import pdf
from tests.support.web import Answer, Site

HOME = """<title>Home</title><meta name=tester content=noarchive><nav>Menu</nav>
<div class=post><p id=a>Three short words<blockquote id=a>quoted</blockquote></div><p>Aside
<img src=a.JPEG width=10 height=20><img src=b.png alt="">
<a href="#nowhere"></a><a href="http://["></a>
<a href=report></a><a href=damaged></a><a href=events></a><a href=missing></a><a href=draft></a>
<a href=private></a><b>"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory, pytestconfig):
    folder = tmp_path_factory.mktemp("stages")
    manual = (pytestconfig.rootpath / "docs" / "documents.md").read_text()
    for name, code in re.findall(r"```python\n# (\w+\.py)\n(.*?)```", manual, re.S):
        (folder / name).write_text(code)
    return folder


@pytest.fixture(scope="module")
def crawled(folder):
    pages = {
        "/": HOME,
        "/report": Answer(pdf("Tide tables"), headers={"Content-Type": "application/msword"}),
        "/damaged": b"%PDF-1.4 and no more",
        "/events": Answer("SUMMARY:Regatta", headers={"Content-Type": "text/calendar"}),
        "/draft": "<title>Draft</title>Not yet",
        "/private": "<meta name=tester content=noindex>Private",
    }
    with Site(pages) as site, pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(folder)
        done = crawl(
            folder / "data",
            site,
            options=["-o", str(folder / "feed.jsonl"), "-o", str(folder / "feed.csv")],
            USER_AGENT="Mozilla/5.0 (compatible; Tester/1.0)",
            ANALYZERS="reading.reading,tags,images,lint",
            CONVERTERS='{"text/calendar": "calendars.convert"}',
            ITEM_PIPELINES='{"tests.support.editor.Editor": 300}',
        )
    return {url.removeprefix(site.origin): row for url, row in done.pages.items()}


def freshdex(capsys, *words):
    capsys.readouterr()
    assert main([*map(str, words), "--json"]) == 0
    return json.loads(capsys.readouterr().out)


def test_each_format_is_stored_with_its_bytes_or_its_problem(crawled):
    assert crawled.keys() == {"/", "/report", "/damaged", "/events"}
    assert (crawled["/report"]["text"], crawled["/report"]["filetype"]) == ("Tide tables", "pdf")
    assert crawled["/damaged"]["problem"] == "the PDF is damaged"
    assert crawled["/"]["body"] == HOME.encode()


def test_the_manuals_converter_and_analyzer(crawled, folder):
    assert (crawled["/events"]["text"], crawled["/events"]["filetype"]) == ("Regatta", "ics")
    assert json.loads(crawled["/"]["analysis"])["reading"] == {"words": 5, "quotations": 1}
    assert json.loads(crawled["/report"]["analysis"]) == {"reading": {"words": 2, "quotations": 0}}
    assert len((folder / "reading.py").read_text().splitlines()) <= 10


def test_the_shipped_analyzers(crawled):
    found = json.loads(crawled["/"]["analysis"])
    assert (found["tags"]["a"], found["tags"]["img"]) == (8, 2)
    assert found["images"] == {
        "count": 2,
        "without_alt": 1,
        "without_size": 1,
        "stated_pixels": 200,
        "formats": {"jpg": 1, "png": 1},
    }
    assert found["lint"] == {
        "missing_fragment": ["#nowhere"],
        "malformed_link": ["http://["],
        "missing_element": ["!doctype"],
        "repeated_id": ["a"],
        "image_without_alt": ["a.JPEG"],
        "unclosed_tag": ["b"],
    }


def test_a_users_pipeline_and_feeds_keep_their_meaning(crawled, folder):
    feed = [json.loads(line) for line in (folder / "feed.jsonl").read_text().splitlines()]
    assert {row["url"] for row in crawled.values()} <= {item["url"] for item in feed}
    assert {row["description"] for row in [*feed, *crawled.values()]} == {"edited"}
    marks = {"noindex", "max_snippet", "nosnippet", "noarchive", "unavailable_after"}
    assert all(marks <= item.keys() for item in feed)
    assert "Tide tables" in (folder / "feed.csv").read_text()


def test_analysis_sums_the_findings_and_lists_broken_links(crawled, folder, capsys):
    found = freshdex(capsys, "analysis", "--data", folder / "data")
    assert found["analyzers"]["reading"] == {"words": 9, "quotations": 1}
    assert found["analyzers"]["images"]["formats png"] == 1
    home = crawled["/"]["url"]
    assert found["broken_links"] == [{"page": home, "target": f"{home}missing", "status": 404}]


def test_stored_bytes_are_converted_again(crawled, folder, tmp_path, capsys, monkeypatch):
    data = shutil.copytree(folder / "data", tmp_path / "data")
    monkeypatch.syspath_prepend(folder)
    again = ["reconvert", "--data", data]
    assert freshdex(capsys, *again, "--all")["changed"] == 0  # the crawl's pipeline isn't given
    (tmp_path / "with_editor.py").write_text(
        "ITEM_PIPELINES = {'tests.support.editor.Editor': 300}"
    )
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("SCRAPY_SETTINGS_MODULE", "with_editor")

    def texts():
        return {row["url"]: row["text"] for row in read_corpus(data).to_pylist()}

    before = texts()
    monkeypatch.setitem(
        FORMATS, "application/pdf", FORMATS["application/pdf"]._replace(version="later")
    )
    assert freshdex(capsys, *again)["changed"] == 2
    assert freshdex(capsys, *again)["changed"] == 0
    assert texts() == before
    freshdex(capsys, *again, "-s", "CONTENT_SELECTOR=.post")
    assert texts() == before | {crawled["/"]["url"]: "Three short words\nquoted"}
    assert set(read_corpus(data)["description"].to_pylist()) == {"edited"}


def test_an_analyzer_that_fails_costs_no_page():
    def broken(page):
        raise KeyError("oops")

    assert Analyzers([broken]).analyze(PageItem(url=None)) == {
        "broken": {"error": "KeyError: 'oops'"}
    }


@pytest.mark.parametrize(
    "setting",
    [
        {"ANALYZERS": "tag"},
        {"CONVERTERS": "calendars.convert"},
        {"CONVERT_TIMEOUT": "soon"},
        {"CHUNK_MAX_BYTES": "0"},
    ],
    ids=lambda setting: next(iter(setting)),
)
def test_a_mistyped_setting_is_refused_by_name(tmp_path, setting):
    with Site() as site:
        assert next(iter(setting)) in crawl(tmp_path / "data", site, status=2, **setting).output
        assert not site.log
