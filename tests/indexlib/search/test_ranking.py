"""Which page comes first."""

import networkx
import pytest

import indexlib
from tests.support.indexes import ids, index_of
from tests.support.serving import eventually

PROSE = "The tool reads its settings, checks each table and writes a report of what it did. "
OTHERS = [{"id": f"other{n}", "text": f"{PROSE * 3} Part {n}."} for n in range(20)]


def first(tmp_path, query, **pages):
    rows = [{"id": name, **fields} for name, fields in pages.items()]
    return ids(index_of(tmp_path, rows + OTHERS).search(query))[0]


def test_a_long_titled_page_beats_a_short_one_that_repeats_the_word(tmp_path):
    titled = {"title": "Export | The Widget Manual", "text": f"How to export. {PROSE * 60}"}
    short = {"title": "Notes", "text": "export " * 12}
    assert first(tmp_path, "export", titled=titled, short=short) == "titled"


def test_a_stuffed_page_does_not_take_first_place(tmp_path):
    honest = {
        "title": "Tide tables",
        "headings": ["Tide tables"],
        "text": f"Tide tables. {PROSE * 3}",
    }
    stuffed = {
        "title": "Cheap pills",
        "description": "tide tables " * 50,
        "text": "tide tables " * 900,
    }
    assert first(tmp_path, "tide tables", honest=honest, stuffed=stuffed) == "honest"


@pytest.mark.parametrize(
    ("query", "better", "worse"),
    [
        ("red kite", {"text": f"{PROSE} red kite"}, {"text": f"red {PROSE} kite"}),
        ("organs", {"text": "the organs"}, {"text": "the organ"}),
        ("kite", {"text": "kite", "headings": ["kite"]}, {"text": "kite"}),
        ("kite", {"text": "kite", "emphasis": ["kite"]}, {"text": "kite"}),
        ("kite", {"text": "kite", "description": "kite"}, {"text": "kite"}),
        ("kite", {"text": "kite", "url": "http://a/kite"}, {"text": "kite", "url": "http://a/b"}),
        ("pg_dump", {"text": "use pg_dump"}, {"text": "use pg dump"}),
    ],
)
def test_each_signal_breaks_a_tie(tmp_path, query, better, worse):
    rows = [{"id": "better", **better}, {"id": "worse", **worse}]
    hits = index_of(tmp_path, rows + OTHERS).search(query).hits
    assert [hit.id for hit in hits[:2]] == ["better", "worse"]
    assert hits[0].score > hits[1].score


def test_weights_change_without_a_rebuild(tmp_path):
    rows = [
        {"id": "title", "title": "kite", "text": "a"},
        {"id": "meta", "description": "kite", "text": "a"},
    ]
    index = index_of(tmp_path, rows + OTHERS)
    assert ids(index.search("kite")) == ["title", "meta"]
    settings = "# ours\r\ntitle = 0\r\ntitle_match = 0\r\nMeta = 50\r\n"
    (tmp_path / "ranking.toml").write_text(settings, encoding="utf-16")
    eventually(lambda: ids(index.search("kite")) == ["meta", "title"])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("titel = 2", "Choose from k1, b, body"),
        ("b = 2", "from 0 to 1"),
        ("title: 2", "line 1"),
        ("title = '2'", "without quotes"),
    ],
)
def test_a_wrong_weight_is_refused(tmp_path, content, message):
    index_of(tmp_path, ["kite"])
    (tmp_path / "ranking.toml").write_text(content)
    with pytest.raises(indexlib.InputError, match=message):
        indexlib.open_index(tmp_path)


def test_hubs_and_authorities_equal_networkx(tmp_path):
    graph = networkx.gnp_random_graph(40, 0.12, seed=5, directed=True)
    rows = [
        {
            "id": str(node),
            "url": f"http://site{node}.test/",
            "text": "sailing",
            "links": [(f"http://site{target}.test/", "", False) for target in graph[node]],
        }
        for node in graph
    ]
    index_of(tmp_path, rows)
    found = indexlib.hubs_and_authorities(tmp_path, "sailing", k=10)
    for ours, theirs in zip(found, networkx.hits(graph, tol=1e-12), strict=True):
        assert [int(page.id) for page in ours] == sorted(theirs, key=theirs.get, reverse=True)[:10]
        assert [page.score for page in ours] == pytest.approx([theirs[int(p.id)] for p in ours])
    ranks = networkx.pagerank(graph)
    assert int(indexlib.top_pages(tmp_path)[0].id) == max(ranks, key=ranks.get)
    assert indexlib.hubs_and_authorities(tmp_path, "absent") == ([], [])


@pytest.mark.parametrize("cited", ["a", "b"])
def test_the_site_that_others_cite_wins_a_tie(tmp_path, cited):
    rivals = [{"id": name, "url": f"http://{name}.test/", "text": "tide tables"} for name in "ab"]
    link = (f"http://{cited}.test/", "", False)
    citing = [
        {"id": f"c{n}", "url": f"http://c{n}.test/", "text": PROSE, "links": [link]}
        for n in range(3)
    ]
    assert ids(index_of(tmp_path, rivals + citing).search("tide tables"))[0] == cited
