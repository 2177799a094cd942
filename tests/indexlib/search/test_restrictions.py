"""What pages forbid showing is found, but appears on no route."""

import json
import random
import time
from datetime import UTC, datetime

import pytest

import indexlib
from indexlib.cli import main
from indexlib.search.shard import restricted
from indexlib.takedowns.log import Takedowns
from indexlib.text.restrictions import Restrictions, shown_description
from pipelines.convert.converter import Converter
from pipelines.items import PageItem
from tests.support.corpora import WORDS, add, page
from tests.support.indexes import ids, index_of, marked
from tests.support.serving import fetch, html_page, served_here

LONG = " ".join(f"filler{n}" for n in range(60))
EXPIRY = datetime(2200, 1, 1, tzinfo=UTC)
PAGES = {
    "open": ("", "The ferry leaves at noon."),
    "none": ("nosnippet", "The ferry carries zirconium."),
    "part": ("", "Ask <span data-nosnippet>Mrs Xylander at the desk</span> for ferry tickets."),
    "short": ("max-snippet:30", f"{LONG} the ferry to Yarmouth {LONG}"),
    "live": ("noarchive", f"The ferry timetable. {LONG} wherry"),
    "past": ("unavailable_after: 2020-01-01", "The ferry of yesteryear."),
    "soon": (f"unavailable_after: {EXPIRY.isoformat()}", "The ferry regatta."),
    "unlisted": ("noindex max-snippet:50", "The ferry is unlisted."),
}
SHOWN = {"open", "none", "part", "short", "live", "soon"}


def url(name):
    return f"http://{name}.test/"


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    folder, rows = tmp_path_factory.mktemp("restricted"), []
    with Converter() as converter:
        for name, (rules, text) in PAGES.items():
            head = f'<meta name="robots" content="{rules}">'
            if name == "none":
                head += '<meta name="description" content="All about zirconium">'
            if name == "part":
                head += (
                    '<meta name="description" content="Ask Mrs Xylander at the desk for tickets.">'
                )
            body = html_page(name, text, head).encode()
            item = PageItem(url=url(name), body=body, depth=0, status=200)
            item.fill(converter.convert(item.raw()))
            rows.append(item.row())
    add(folder, *rows)
    indexlib.build(folder, shards=2)
    return folder


def check_restrictions(index):
    hits = {hit.title: hit for hit in index.search("ferry").hits}
    assert hits.keys() == SHOWN
    assert (hits["none"].snippet, hits["none"].highlights) == ("", [])
    assert (hits["part"].snippet, marked(hits["part"])) == ("Ask … for ferry tickets.", ["ferry"])
    assert (len(hits["short"].snippet) <= 30, marked(hits["short"])) == (True, ["ferry"])
    assert hits["live"].snippet.startswith("The ferry timetable.")
    for query, name in [("zirconium", "none"), ("xylander", "part"), ('"desk for ferry"', "part")]:
        (hit,) = index.search(query, match="all").hits
        assert (hit.title, hit.snippet, hit.highlights) == (name, hits[name].snippet, [])
    copies = {name: index.find(url(name)) for name in SHOWN}
    assert {name for name in SHOWN if not copies[name].withheld} == {"open", "soon"}
    assert (copies["none"].text, copies["none"].description, copies["live"].text) == ("", "", "")
    assert copies["short"].text == "filler0 filler1 filler2"
    assert index.find(url("past")) is None


def test_python_shows_only_what_is_allowed(data):
    with indexlib.open_index(data) as index:
        check_restrictions(index)


def test_a_cluster_shows_only_what_is_allowed(data):
    with indexlib.open_index(data, cluster="local:1") as index:
        check_restrictions(index)


def test_withheld_words_are_neither_completed_nor_offered(data):
    with indexlib.open_index(data) as index:
        assert [index.complete(start) for start in ("zirc", "xyla", "yester")] == [[], [], []]
        assert index.complete("tick") == ["tickets"]
        assert index.search("xylandar").suggestion is None
        assert index.search("tickats").suggestion == "tickets"


def test_no_route_of_the_server_shows_withheld_text(data):
    with served_here(data) as (_, address):
        address = address.rstrip("/")
        replies = [fetch(f"{address}{path}", q="ferry") for path in ("/", "/api/search")]
        replies += [fetch(f"{address}{path}") for path in ("/directory", "/api/directory")]
        for name in SHOWN:
            replies.append(fetch(f"{address}/stored", id=url(name)))
            replies.append(fetch(f"{address}/api/documents", url=url(name)))
        assert fetch(f"{address}/stored", id=url("past")).status == 404
    assert {reply.status for reply in replies} == {200}
    everything = " ".join(reply.text for reply in replies)
    assert not [w for w in ("zirconium", "Xylander", "wherry", "yesteryear") if w in everything]
    sites = {
        site["title"]: site["description"] for site in replies[3].json["categories"][0]["sites"]
    }
    assert sites.keys() == SHOWN
    assert (sites["part"], sites["short"]) == (
        "Ask … for tickets.",
        "filler0 filler1 filler2",
    )


@pytest.mark.parametrize(
    ("description", "shown"),
    [
        ("Ask MRS XYLANDER at the  front desk for tickets.", "Ask … for tickets."),
        ("Ask Mrs Xyl...", "Ask …"),
        ("Ask Mrs Xylander at the fro", "Ask …"),
        ("See Xylander at the pier today", "See … pier today"),
        ("Tickets for the ferry", "Tickets for the ferry"),
    ],
)
def test_a_description_withholds_what_it_quotes_from_a_passage(description, shown):
    row = dict.fromkeys(["max_snippet", "noarchive", "unavailable_after"])
    row |= {"description": description, "nosnippet": ["Mrs Xylander at the front desk"]}
    assert shown_description(row) == shown


def test_a_page_expires_at_its_moment_with_no_build(tmp_path, monkeypatch):
    rows = [page(url(name), f"ferry {name}", unavailable_after=EXPIRY) for name in ("a", "b")]
    add(tmp_path, *rows, page(url("c"), "ferry c"), page(url("d"), "ferry d"))
    indexlib.build(tmp_path)
    add(tmp_path, page(url("b"), "ferry b"))
    indexlib.build(tmp_path)
    Takedowns(tmp_path).add(url("d"))
    with indexlib.open_index(tmp_path) as index:
        for now, names in [(time.time(), "abc"), (EXPIRY.timestamp(), "bc")]:
            monkeypatch.setattr(restricted, "time", lambda now=now: now)
            answer = index.search("ferry", facets=True, exact_total=True)
            assert sorted(ids(answer)) == [*map(url, names)]
            assert answer.total == len(answer.facets["site"]) == len(names)
            assert len(index.top("ferry", ranking="bm25", match="all")) == len(names)
            assert (index.find(url("a")) is not None) == ("a" in names)


@pytest.mark.parametrize("file_format", ["jsonl", "warc", "trec"])
def test_an_export_carries_the_restrictions_to_an_import(data, tmp_path, file_format):
    out, again = str(tmp_path / f"out.{file_format}"), str(tmp_path / "again")
    assert main(["export", "--data", str(data), "--format", file_format, out]) == 0
    assert main(["import", "--data", again, out]) == 0
    indexlib.build(again)
    with indexlib.open_index(again) as index:
        check_restrictions(index)


@pytest.mark.parametrize("file_format", ["warc", "trec"])
def test_a_row_without_markup_is_exported_with_its_restrictions(tmp_path, file_format):
    rows = [
        {"id": "a", "title": "A", "text": "ferry zirconium", "nosnippet": ["zirconium"]},
        {"id": "b", "title": "B", "text": "ferry", "noindex": True},
    ]
    (tmp_path / "rows.jsonl").write_text("\n".join(map(json.dumps, rows)))
    first, out, again = (str(tmp_path / name) for name in ("first", f"o.{file_format}", "again"))
    assert main(["import", "--data", first, str(tmp_path / "rows.jsonl")]) == 0
    assert main(["export", "--data", first, "--format", file_format, out]) == 0
    assert main(["import", "--data", again, out]) == 0
    indexlib.build(again)
    with indexlib.open_index(again) as index:
        assert [(hit.id, hit.snippet) for hit in index.search("ferry").hits] == [("a", "")]


@pytest.mark.filterwarnings("ignore")
def test_a_whoosh_index_stores_only_what_is_allowed(data, tmp_path):
    from whoosh.index import open_dir

    assert main(["export", "--data", str(data), "--format", "whoosh", str(tmp_path / "w")]) == 0
    with open_dir(str(tmp_path / "w")).searcher() as searcher:
        assert {fields["title"] for fields in searcher.all_stored_fields()} == SHOWN
        assert searcher.document(text="zirconium")["text"] == ""


def test_highlights_stay_on_their_words_around_any_passages(tmp_path):
    rng, rows = random.Random(1), []
    for number in range(60):
        pieces = [
            " ".join(rng.choices([*WORDS[:9], "pg_dump", "図書館", "C++"], k=9)) for _ in "abcd"
        ]
        passages = [f"hush{n} needle, {piece}" for n, piece in enumerate(pieces[:2])]
        parts = [*passages, *pieces[2:], "a needle"]
        rng.shuffle(parts)
        rows.append(
            {"id": str(number), "text": rng.choice(" \n").join(parts), "nosnippet": passages}
        )
    with index_of(tmp_path, rows) as index:
        hits = index.search("needle", k=100).hits
    assert [marked(hit) for hit in hits] == [["needle"]] * len(rows)
    assert not any("hush" in hit.snippet for hit in hits)


def test_a_passage_that_is_not_in_the_text_withholds_all_of_it(tmp_path):
    with index_of(
        tmp_path, [{"id": "a", "text": "ferry SECRET", "nosnippet": ["secret"]}]
    ) as index:
        assert [hit.snippet for hit in index.search("ferry").hits] == [""]


def test_a_shortened_snippet_keeps_to_its_limit_and_its_first_match():
    text = "The old ferry to Yarmouth leaves 図書館図書館図書館 at noon"
    for limit in range(len(text) + 1):
        for word in ("The", "ferry", "図書館図書館図書館", "noon"):
            start = text.index(word)
            snippet, spans = Restrictions(limit).snippet(text, [(start, start + len(word))])
            assert len(snippet) <= limit
            assert [snippet[a:b] for a, b in spans] == ([word[:limit]] if limit else [])
