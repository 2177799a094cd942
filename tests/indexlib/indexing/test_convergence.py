"""Stored pages follow the edits of freshdex.toml, and come back when an edit is undone."""

import json
import math

import pytest

import indexlib
from crawler.cli import main
from indexlib.corpus.erased import hand_over
from indexlib.corpus.folders import list_chunks
from indexlib.corpus.sequence import RecordClock
from indexlib.corpus.writer import PageWriter
from indexlib.indexing.convergence import amending
from indexlib.sources.current import CurrentConfig
from indexlib.sources.editing import drop_source
from indexlib.sources.model import Source
from indexlib.sources.ownership import SourceMap
from indexlib.storage import open_store
from pipelines.convert.converter import Converter
from pipelines.document import Selectors
from pipelines.items import PageItem
from tests.support.corpora import add, command, found, page, prose, tombstone

A, B = "http://a.test/", "http://b.test/"
DOCS, INTRO, DEEP, OLD, BLOG = (A + path for path in ("d/", "d/intro", "d/deep", "d/old/1", "blog"))
ON_A = {DOCS, INTRO, DEEP, OLD, BLOG}
MANUAL = {"name": "manual", "seeds": [DOCS], "scope": "host", "category": "Docs"}
SHOP = {"name": "shop", "seeds": [B]}


def is_not_old(url):
    return "/old/" not in url


def configure(data, *sources):
    lines = (["[[source]]", *(f"{k} = {json.dumps(v)}" for k, v in s.items())] for s in sources)
    (data / "freshdex.toml").write_text("\n".join(line for each in lines for line in each))


def built(data, *sources, **options):
    configure(data, *sources)
    assert indexlib.build(data, **options).warnings == []
    return set(found(data))


def crawled(url, depth, links=(), **columns):
    return page(url, f"page {prose(url, 30)}", links, depth=depth, **columns)


def facets(data):
    with indexlib.open_index(data) as index:
        return index.search("page", facets=True).facets


@pytest.fixture
def data(tmp_path):
    """Two sites, in rows that name no source. The crawl reached BLOG by a detour."""
    add(
        tmp_path,
        crawled(DOCS, 0, [INTRO, OLD, BLOG, (DEEP, "", True)]),
        crawled(INTRO, 1, [DEEP]),
        crawled(DEEP, 2),
        crawled(OLD, 1, [(INTRO, "quaint")]),
        crawled(BLOG, 3),
        crawled(B, 0, category="Earlier"),
    )
    assert built(tmp_path, MANUAL, SHOP) == ON_A | {B}
    return tmp_path


@pytest.mark.parametrize(
    ("edit", "hidden"),
    [
        ({"deny": ["/old/"]}, {OLD}),
        ({"allow": ["intro"]}, {DEEP, OLD, BLOG}),
        ({"scope": "prefix"}, {BLOG}),
        ({"depth": 1}, {DEEP}),
        ({"url_filters": [f"{__name__}.is_not_old"]}, {OLD}),
        ({"seeds": [A + "d/old/"], "scope": "prefix"}, ON_A - {OLD}),
        ({"seeds": []}, ON_A),
        (None, ON_A),
    ],
)
def test_an_edit_hides_pages_until_it_is_undone(data, edit, hidden):
    before = indexlib.read_corpus(data).drop_columns(["sequence", "depth"]).sort_by("id")
    edited = [SHOP] if edit is None else [MANUAL | edit, SHOP]
    assert built(data, *edited) == (ON_A | {B}) - hidden
    assert built(data, MANUAL, SHOP) == ON_A | {B}
    assert indexlib.read_corpus(data).drop_columns(["sequence", "depth"]).sort_by("id") == before


def test_an_excluded_page_leaves_every_route_but_outlasts_a_compaction(data, capsys):
    assert set(found(data, "anchor:quaint")) == {INTRO}
    built(data, MANUAL | {"deny": ["/old/"]}, SHOP)
    assert not found(data, "anchor:quaint") and not found(data, f"link:{INTRO} site:a.test/d/old")
    assert OLD not in indexlib.read_corpus(data, ["id"])["id"].to_pylist()
    status, _, error = command(capsys, data, "get", OLD)
    assert status and "deny=/old/" in error
    for name in ("jsonl", "warc"):
        assert command(capsys, data, "export", data / name, "--format", name)[0] == 0
        exported = (data / name).read_text()
        assert prose(DEEP, 30) in exported and prose(OLD, 30) not in exported
    command(capsys, data, "compact")
    assert OLD in built(data, MANUAL, SHOP)


def test_names_and_categories_follow_the_file(data):
    assert facets(data)["category"] == {"Docs": 5}
    inner = {"name": "archive", "seeds": [A + "d/old/"], "category": "Past"}
    built(data, MANUAL | {"name": "guide", "category": "Guides"}, inner, SHOP)
    assert facets(data)["source"] == {"guide": 4, "archive": 1, "shop": 1}
    assert facets(data)["category"] == {"Guides": 4, "Past": 1}


def test_a_missing_empty_or_wrong_file_drops_nothing(data, capsys):
    built(data, MANUAL | {"deny": ["/old/"]}, SHOP)
    expected, path = (ON_A | {B}) - {OLD}, data / "freshdex.toml"
    assert built(data, full=True) == expected
    path.unlink()
    assert not indexlib.build(data).published
    path.write_text("[[source]]\nname = 'shop'\nseds = []\n")
    assert "seds" in indexlib.build(data).warnings[0] and set(found(data)) == expected
    for words in (["build"], ["compact", "--purge"]):
        status, _, error = command(capsys, data, *words)
        assert status and "seds" in error
    assert OLD in built(data, MANUAL, SHOP)


def test_dropping_the_last_source_empties_the_index(data):
    for name in ("manual", "shop"):
        drop_source(data, name)
    assert indexlib.build(data).documents == 0


def test_pages_of_a_site_that_the_file_never_named_stay(tmp_path):
    add(tmp_path, crawled(DOCS, 0), crawled(B, 0))
    assert built(tmp_path, SHOP) == {DOCS, B}


def test_a_seed_that_redirects_elsewhere_keeps_its_pages(tmp_path):
    landing, inside = B + "v2/start", B + "v2/more"
    source = {"name": "manual", "seeds": [DOCS]}
    add(tmp_path, crawled(inside, 1, source="manual", seed=DOCS), crawled(DOCS + "x", 1))
    built(tmp_path, source)
    add(tmp_path, tombstone(DOCS, landing) | {"depth": 0}, crawled(landing, 0, [inside]))
    assert built(tmp_path, source) == {landing, inside, DOCS + "x"}
    assert facets(tmp_path)["source"] == {"manual": 3}
    assert built(tmp_path, SHOP | {"seeds": ["http://c.test/"]}) == set()
    assert len(built(tmp_path, source)) == 3


def test_a_deleted_seed_becomes_a_plain_page(data):
    built(data, MANUAL | {"seeds": [DOCS, BLOG]}, SHOP)
    assert BLOG in built(data, MANUAL, SHOP)
    add(data, crawled(BLOG, 0, source="manual", seed=DOCS))  # as a revisit stores it
    assert BLOG not in built(data, MANUAL | {"scope": "prefix"}, SHOP)


def test_a_new_link_brings_back_a_page_that_was_too_deep(data):
    assert DEEP not in built(data, MANUAL | {"depth": 1}, SHOP)
    add(data, crawled(DOCS, 0, [INTRO, DEEP]))
    assert DEEP in built(data, MANUAL | {"depth": 1}, SHOP)


def test_a_fetch_that_is_stored_after_an_amendment_wins(data):
    fetched = RecordClock(open_store(data)).next()
    for category in "XY":
        built(data, MANUAL | {"category": category}, SHOP)
    add(data, page(INTRO, "page anew", depth=1, category="Docs", sequence=fetched))
    indexlib.build(data)
    assert found(data, "anew category:y") == [INTRO]


def test_only_new_rows_are_read_while_the_rules_stay(data, monkeypatch):
    read, changes = [], amending.Placement.changes
    monkeypatch.setattr(
        amending.Placement,
        "changes",
        lambda self, row: read.append(row["id"]) or changes(self, row),
    )
    chunks = list_chunks(open_store(data))
    built(data, MANUAL | {"delay": 3}, SHOP)
    assert not read and list_chunks(open_store(data)) == chunks
    add(data, crawled(B + "new", 1, source="shop", seed=B))
    assert B + "new" in built(data, MANUAL, SHOP)
    assert read == [B + "new"] and len(list_chunks(open_store(data))) == len(chunks) + 1


def test_a_purge_erases_what_the_file_excludes_now(data, capsys):
    built(data, MANUAL | {"deny": ["intro"]}, SHOP)
    configure(data, MANUAL | {"deny": ["/old/"]}, SHOP)
    assert json.loads(command(capsys, data, "compact", "--purge", "--json")[1])["purged"] == 1
    assert command(capsys, data, "rollback")[0] != 0
    assert built(data, MANUAL, SHOP) == (ON_A | {B}) - {OLD}
    queued = []
    for is_wanted in (False, True, True):
        hand_over(open_store(data), lambda _, wanted=is_wanted: wanted, queued.extend)
    assert queued == [(OLD, 1, DOCS)]


def store_html(data, url, selectors=None, **columns):
    body = b"<title>T</title><main><p>page kestrel</p><p class=tip>plover</p></main>"
    item = PageItem(url=url, body=body, depth=1, status=200, selectors=selectors)
    with Converter() as converter, PageWriter(data, max_seconds=math.inf) as writer:
        item.fill(converter.convert(item.raw()))
        writer.add(item.row() | {"pipelines": []} | columns)


def test_selectors_follow_the_file_source_by_source(tmp_path, capsys):
    store_html(tmp_path, INTRO)
    store_html(tmp_path, B + "1", Selectors("", "p:not(.tip)"))
    shop = SHOP | {"boilerplate_selector": "p:not(.tip)"}
    built(tmp_path, MANUAL | {"boilerplate_selector": ".tip"}, shop)
    assert (found(tmp_path, "kestrel"), found(tmp_path, "plover")) == ([INTRO], [B + "1"])
    main(["reconvert", "--data", str(tmp_path), "--all", "--json"])
    assert json.loads(capsys.readouterr().out)["changed"] == 0
    built(tmp_path, MANUAL, shop)
    assert set(found(tmp_path, "plover")) == {INTRO, B + "1"}

    main(["reconvert", "--data", str(tmp_path), "-s", "BOILERPLATE_SELECTOR=.tip"])
    indexlib.build(tmp_path)
    assert not found(tmp_path, "plover")


def test_a_selector_never_brings_back_what_a_pipeline_took_out(tmp_path):
    store_html(tmp_path, INTRO, text="page [redacted]", pipelines=["mine.Redact"])
    configure(tmp_path, MANUAL | {"content_selector": "main"})
    [warning] = indexlib.build(tmp_path).warnings
    assert "mine.Redact" in warning
    assert not found(tmp_path, "kestrel") and found(tmp_path, "source:manual") == [INTRO]


def test_text_from_unrecorded_selectors_stays(tmp_path):
    store_html(tmp_path, INTRO, Selectors("", ".tip"))
    [row] = indexlib.read_corpus(tmp_path).to_pylist()
    add(tmp_path, row | {"selectors": None, "pipelines": None, "sequence": None})
    assert built(tmp_path, MANUAL) == {INTRO} and not found(tmp_path, "plover")


def test_imported_rows_are_a_source(data, capsys):
    def run_import(name, *options):
        path = data / "rows.jsonl"
        path.write_text(json.dumps({"id": name, "text": f"page {name}", "category": "Own"}))
        return command(capsys, data, "import", path, *options)

    run_import("plain")
    run_import("ticket", "--source", "tickets")
    assert run_import("bad", "--source", "two words")[0] != 0
    everything, entry = ON_A | {B, "plain", "ticket"}, {"name": "tickets"}
    assert built(data, MANUAL, SHOP) == everything
    assert found(data, "source:imported") == ["plain"]
    built(data, MANUAL, SHOP, entry | {"category": "Help"})
    assert found(data, "category:help source:tickets") == ["ticket"]
    assert built(data, MANUAL, SHOP, entry | {"deny": ["^tick"]}) == everything - {"ticket"}
    assert built(data, MANUAL, SHOP) == everything - {"ticket"}
    assert "was dropped" in run_import("more", "--source", "tickets")[2]
    built(data, MANUAL, SHOP, entry)
    assert set(found(data, "category:own")) == {"plain", "ticket"}


def test_a_private_sources_pages_fall_to_no_public_one(data):
    site = {"name": "site", "seeds": [A]}
    private = {"name": "manual", "seeds": [DOCS, B], "readers": ["staff"]}
    assert built(data, site, private) == ON_A | {B}
    assert built(data, site, private | {"seeds": [B]}) == {BLOG, B}
    assert built(data, site, private) == ON_A | {B}
    assert built(data, site) == {BLOG}
    assert built(data, site | {"seeds": [A, DOCS]}) == ON_A


def test_a_page_that_a_private_seed_redirects_to_stays_private():
    private = Source(name="hr", seeds=(A + "d",), readers=("staff",))
    sources = SourceMap([private, Source(name="pasted", seeds=(DOCS,))])
    sources.add_redirect(A + "d", DOCS)
    assert sources.owner(DOCS).source is sources.owner(INTRO).source is private


def test_a_selector_and_a_category_may_change_at_once(tmp_path):
    body = b"<title>page</title><h1>page heading</h1><p>other words <a href='/x'>link</a>"
    with Converter() as converter, PageWriter(tmp_path) as writer:
        for url in (DOCS, B):
            item = PageItem(url=url, body=body, headers={"content-type": "text/html"}, depth=0)
            item.fill(converter.convert(item.raw()))
            writer.add(item.row() | {"pipelines": []})
    built(tmp_path, MANUAL, SHOP)
    built(tmp_path, MANUAL | {"content_selector": "h1"}, SHOP | {"category": "Shop"})
    rows = indexlib.read_corpus(tmp_path, ["category", "text"]).sort_by("category").to_pylist()
    assert [(row["category"], "other" in row["text"]) for row in rows] == [
        ("Docs", False),
        ("Shop", True),
    ]


def test_an_emptied_file_is_reported(data):
    current = CurrentConfig(data)
    assert current.absence is None
    (data / "freshdex.toml").unlink()
    current.reload()
    assert "is missing or has no sources" in current.absence
