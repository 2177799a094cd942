"""A second data folder for each release since 0.2.0, with the formats that the crawl's lacks.

It has private sources, a dropped one, copies, a purge, long lists and texts, outlines, vectors, a
quick update, pins and a session. Add to it, but change nothing that is here.
"""

import json
import re
from unittest.mock import patch

import indexlib
from indexlib.indexing.build import build
from indexlib.indexing.quick import limits
from tests.compatibility.facts import ask
from tests.support.corpora import add, page, prose
from tests.support.embedding import embedding_endpoint, manifest_of, stored_vectors, without_vector
from tests.support.serving import TOKEN, fetch, running, served_here

DOCS, WIKI, OLD = "http://docs.localhost/", "http://wiki.localhost/", "http://old.localhost/"
KEY = "the-key-of-the-helpdesk"

_SOURCES = f"""
[[source]]
name = "docs"
seeds = ["{DOCS}"]

[[source]]
name = "wiki"
seeds = ["{WIKI}"]
readers = ["staff"]

[[key]]
name = "helpdesk"
secret = "{KEY}"
groups = ["staff"]
"""
_DROPPED = f'[[source]]\nname = "old"\nseeds = ["{OLD}"]\n'
_RANKING = f"""
[[pin]]
query = "holidays"
urls = ["{DOCS}guide#leave"]
"""
_GUIDE = f"""<title>Guide</title><h1>Guide</h1><p>{prose("guide", 1500)}
<h2 id=install>Installing</h2><p>Run <code>pg_dump --jobs</code> in the kettle room.
<pre>make  install</pre><h2 id=leave>Leave</h2><p>Ask the quartermaster."""
_QUERIES = ["kettle", "--jobs", "payroll", "policy", "scandal", "attic", "7 ledger", "audited"]


def _row(source, seed, path, text, *links):
    title = text.split()[0]
    return page(seed + path, text, links, title=title, source=source, seed=seed, depth=1)


def make(data, scratch):
    data.mkdir()
    policy, scandal = f"policy {prose('policy', 80)}", f"scandal {prose('scandal', 80)}"
    with embedding_endpoint() as endpoint:
        (data / "freshdex.toml").write_text(_SOURCES + _DROPPED + endpoint.table())
        add(
            data,
            *(_row("docs", DOCS, f"ledger/{n}", f"ledger entry {n}", DOCS) for n in range(150)),
            *(_row("docs", DOCS, path, policy) for path in ("a", "b")),
            *(_row("docs", DOCS, path, scandal) for path in ("c", "d")),
            _row("wiki", WIKI, "pay", "payroll", (DOCS + "a", "payroll")) | {"is_private": True},
            _row("old", OLD, "page", "attic"),
        )
        (scratch / "guide.jsonl").write_text(json.dumps({"url": DOCS + "guide", "html": _GUIDE}))
        ask(data, "import", scratch / "guide.jsonl", "--source", "docs")
        ask(data, "build")
        (data / "freshdex.toml").write_text(_SOURCES + endpoint.table())
        ask(data, "remove", DOCS + "c")
        ask(data, "build")
        ask(data, "compact", "--purge")
        ask(data, "embed")
    (data / "ranking.toml").write_text(_RANKING)
    add(data, _row("docs", DOCS, "ledger/7", "ledger entry 7, audited"))
    add(data, _row("docs", DOCS, "e", policy))
    with patch.object(limits, "LEAST_DOCUMENTS", 1):
        build(data, quick=True)
    assert manifest_of(data).deferred
    with running("serve", "--data", data, "--no-logs") as server:
        assert server.post("/status/sign-in", form={"token": TOKEN}).headers["Set-Cookie"]


def answers(data):
    """What the folder says; a build changes none of it. Its endpoint is gone, so none is asked."""

    def ids(hits):
        # Which copy stands for a group is a matter of ranking.
        return sorted(re.sub("/[be]$", "/a", hit["id"]) for hit in hits)

    said = {}
    with served_here(data) as (_, url):
        for reader, headers in [("anyone", {}), ("staff", {"Authorization": f"Bearer {KEY}"})]:
            for query in _QUERIES:
                options = {"q": query, "ranking": "lexical", "match": "all"}
                reply = fetch(url + "/api/search", headers=headers, **options)
                said[f"{reader}: {query}"] = ids(reply.json["hits"])
    with indexlib.open_index(data) as index:
        [pinned] = index.search("holidays", ranking="lexical").hits
        guide = index.find(DOCS + "guide")
        said["pin"] = pinned.section.url
        said["phrase"] = index.top_and_total('"ledger entry"', ranking="lexical")[1]
        said["guide"] = [len(guide.text), guide.text[-80:], guide.markdown[-120:]]
        said["outline"] = [section.anchor for section in guide.sections]
    status = ask(data, "status")
    said["status"] = [status["removed"], status["index"]["by_source"]]
    said["vectors"] = [len(stored_vectors(data)), without_vector(data)]
    said["problems"] = ask(data, "check")["problems"]
    return said
