"""What a data folder says when it is asked. A release records this, and later ones must agree.

Order and scores are left out, since the ranking may improve.
"""

import io
import json
import shutil
from contextlib import redirect_stdout
from pathlib import Path

import indexlib
from crawler.cli import main
from indexlib.clicks.tables import CLICKS, QUERIES, read_log
from tests.compatibility.birds import AT_FIRST, HOME, LAKES

RELEASES_FOLDER = Path(__file__).parent / "releases"
RELEASES = sorted(path for path in RELEASES_FOLDER.iterdir() if path.is_dir())

_QUERIES = [
    *("valley", "circling", '"red kite"', "title:heron", "foret", "voles", "shrews", "island"),
    *("hoopoe", "eyrie", "unlisted", "ringed", "valley -guide", "site:birds.localhost"),
]


def copy_of(release, folder):
    return shutil.copytree(release / "data", folder / "data")


def ask(data, *words):
    """A command's JSON."""
    with redirect_stdout(io.TextIOWrapper(io.BytesIO(), "utf-8")) as output:
        assert main([*map(str, words), "--json", "--data", str(data)]) == 0
    output.seek(0)
    return json.load(output)


def found(data, query, version=None):
    with indexlib.open_index(data, version) as index:
        return sorted(hit.id for hit in index.search(query, k=100, match="all").hits)


def searches(data, version=None):
    return {query: found(data, query, version) for query in _QUERIES}


def _only(fields, *names):
    return {name: fields[name] for name in names}


def _report(data):
    report = ask(data, "report")
    return {
        "accounts": _only(report["accounts"], "taken", "excluded", "http_requests"),
        "frontier": _only(report["frontier"], "seen", "queued"),
        "freshness": _only(report["freshness"], "pages", "revisited"),
    }


def _logs(data):
    return {
        "queries": read_log(data, QUERIES)["query"].to_pylist(),
        "clicks": read_log(data, CLICKS)["id"].to_pylist(),
    }


def _popular(data):
    hits = ask(data, "search", "kite", "--explain")["hits"]
    return [hit["id"] for hit in hits if hit["explanation"].get("popularity")]


QUESTIONS = {
    "search": searches,
    "search of version 1": lambda data: searches(data, 1),
    "popularity": _popular,
    "versions": lambda data: [
        _only(version, "version", "current", "documents") for version in ask(data, "versions")
    ],
    "get": lambda data: [
        _only(ask(data, "get", name), "id", "url", "title", "text")
        for name in (HOME + "owl", HOME + "milan", "note-1")
    ],
    "corpus": lambda data: sorted(indexlib.read_corpus(data, ["id"])["id"].to_pylist()),
    "links": lambda data: {page.id: round(page.score, 6) for page in indexlib.top_pages(data, 100)},
    "takedowns": lambda data: _only(ask(data, "status"), "removed", "removed_prefixes"),
    "why": lambda data: {
        path: ask(data, "why", HOME + path)["verdict"]
        for path in [*list(AT_FIRST)[1:], "private", "missing", "elsewhere", *LAKES]
    },
    "report": _report,
    "logs": _logs,
}
