"""The interface that the manual shows, as a set of lines. Adding to it only ever adds lines."""

import argparse
import importlib
import inspect
import re
import subprocess
import sys
from pathlib import Path

from scrapy.settings import default_settings

import indexlib
from crawler.cli import COMMANDS
from indexlib.cli import COMMANDS as INDEXLIB_COMMANDS
from indexlib.clicks.tables import CLICKS, QUERIES
from indexlib.corpus.schema import FETCHES, PAGES
from indexlib.server.routes import ROUTES
from tests.compatibility.birds import HOME
from tests.compatibility.facts import ask
from tests.support.serving import ADMIN, PATIENCE, running

ROOT = Path(__file__).parents[2]

# What the manual shows outside `indexlib.__all__`: each name, with the members that it shows.
_SHOWN = {
    "crawler.policy.freshness": {
        "History": ["first", "visited", "to_bytes"],
        "Pages": ["of"],
        "Planner": ["plan"],
        **dict.fromkeys(["Outlook", "POLICIES", "RevisitSettings", "Round", "allocate"], ()),
        **dict.fromkeys(["estimate_rates", "expected_age", "expected_freshness", "outlook"], ()),
    },
    "crawler.policy.freshness.simulator": {
        "Simulation": ["freshness"],
        **dict.fromkeys(["BASELINES", "simulate", "typical_web"], ()),
    },
    "pipelines.analyzers": {"tree_of": []},
    "pipelines.document": {
        "ConversionError": [],
        "Document": ["title", "text", "filetype"],
        "Source": ["url", "body", "headers"],
    },
    "pipelines.items": {"PageItem": PAGES.names},
}
_MADE_BY_USERS = {"Context", "Planner"}
SERVERS_METHODS = {"seen_by", "access_mask", "hides_everything"}  # of Index; no part of the API

# Their keys are data, not fields.
_MAPS = {"explanation", "analysis", "headers", "outcomes", "status_codes", "mime_types", "sizes"}


def interface(data):
    """`data` is a copy of a release's folder, which the commands are tried on, and change."""
    parts = [_python(), _commands(), _settings(), _spider_arguments(data), _columns(), _routes()]
    return {line for part in [*parts, _api_json(data), _command_json(data)] for line in part}


def _python():
    for module, names in {"indexlib": dict.fromkeys(indexlib.__all__), **_SHOWN}.items():
        for name, members in names.items():
            thing = getattr(importlib.import_module(module), name, None)
            if thing is not None:
                yield from (f"python {module}.{line}" for line in _uses(name, thing, members))
    report = inspect.signature(indexlib.build).return_annotation
    yield from (f"python indexlib.build().{field}" for field in report._fields)


def _uses(name, thing, shown):
    """`shown` names the members of a class that count. With None, all public ones do."""
    yield name
    if inspect.isroutine(thing) or name in _MADE_BY_USERS:
        yield from _calls(name, thing)
    if isinstance(thing, tuple):
        yield from (f"{name} has {item}" for item in thing)
    if not inspect.isclass(thing):
        return
    if issubclass(thing, Exception):
        yield from (f"{name} is a {base.__name__}" for base in thing.__mro__[1:-3])
        return
    members = {*dir(thing), *getattr(thing, "__dataclass_fields__", ())}
    if shown is None:
        own = {*vars(thing), *members.difference(dir(tuple))} - SERVERS_METHODS
        shown = [member for member in own if not re.match("_(?!_(len|enter|exit)__)", member)]
    for member in members.intersection(shown):
        yield f"{name}.{member}"
        if inspect.isroutine(method := getattr(thing, member, None)) and member[0] != "_":
            yield from _calls(f"{name}.{member}", method)


def _calls(name, function):
    """Each way to call it by position, and each keyword."""
    parameters = [p for p in inspect.signature(function).parameters.values() if p.name != "self"]
    in_order = [p for p in parameters if p.kind is not p.KEYWORD_ONLY]
    needed = [f"{p.name}=" for p in parameters if p not in in_order and p.default is p.empty]
    for count in range(sum(p.default is p.empty for p in in_order), len(in_order) + 1):
        yield f"{name}({', '.join([p.name for p in in_order[:count]] + needed)})"
    yield from (f"{name}(..., {p.name}=)" for p in parameters if p.default is not p.empty)


def _commands():
    yield from (f"command python -m indexlib {name}" for name in INDEXLIB_COMMANDS)
    for name, (module, _) in COMMANDS.items():
        parser = argparse.ArgumentParser(add_help=False)
        importlib.import_module(module).configure(parser)
        yield f"command freshdex {name}"
        for action in parser._actions:
            for flag in action.option_strings:
                for value in action.choices or ["" if action.nargs == 0 else "VALUE"]:
                    yield f"command freshdex {name} {flag} {value}".strip()


def _settings():
    """The user's settings: those that the manual lists, and our code or Scrapy's defaults name."""
    folders = [ROOT / package for package in ("crawler", "indexlib", "pipelines")]
    source = "".join(path.read_text("utf-8") for f in folders for path in f.rglob("*.py"))
    known = {*re.findall(r"\w+", source.upper()), *dir(default_settings)}
    manual = (ROOT / "docs/settings.md").read_text("utf-8").partition("## How Scrapy is set up")[0]
    first_cells = " ".join(re.findall(r"^\|([^|]+)\|", manual, re.MULTILINE))
    listed = re.findall(r"`([A-Z][A-Z_]+)`", first_cells)
    yield from (f"setting {name}" for name in known.intersection(listed))
    pages = "".join(path.read_text("utf-8") for path in (ROOT / "docs").glob("*.md"))
    variables = {*re.findall(r'"(FRESHDEX_[A-Z_]+)"', source)} & {*re.findall(r"\w+", pages)}
    yield from (f"variable {name}" for name in variables)


def _spider_arguments(data):
    """Those that the manual shows, and that the crawl lists when it refuses a wrong one."""
    shown = set(re.findall(r"`(\w+)`", (ROOT / "docs/crawling.md").read_text("utf-8")))
    for prefix, wrong in [("", "x=x"), ("scope=", "scope=x"), ("mode=", "mode=x")]:
        command = [sys.executable, "-m", "crawler.cli", "crawl", "--data", data, "-a", wrong]
        refusal = subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE).stderr
        yield from (f"argument {prefix}{word}" for word in shown & {*re.findall(r"\w+", refusal)})


def _columns():
    tables = {
        "pages": PAGES,
        "fetches": FETCHES,
        "queries": QUERIES.schema,
        "clicks": CLICKS.schema,
    }
    for name, schema in tables.items():
        yield from (f"column {name}.{field.name}: {field.type}" for field in schema)


def _routes():
    for route in ROUTES:
        if route.method == "GET" or route.path.startswith("/api/"):  # forms' targets are private
            yield f"route {route.method} {route.path}"
        for parameter in getattr(route, "parameters", ()):
            yield f"route {route.method} {route.path}?{parameter.name}="


def _api_json(data):
    with running("serve", "--data", data, "--no-logs") as server:
        for method, path in [
            ("GET", "/api/search?q=kite&facets=1&explain=1"),
            ("GET", "/api/search?q=kite&k=none"),
            ("GET", "/api/suggest?q=ki"),
            ("GET", f"/api/documents?url={HOME}kite"),
            ("GET", "/api/directory"),
            ("GET", "/healthz"),
            ("DELETE", f"/api/documents?url={HOME}owl"),
            ("POST", f"/api/documents/restore?url={HOME}owl"),
        ]:
            reply = server.get(path, method=method, headers=ADMIN)
            where = f"json {method} {path.partition('?')[0]} {reply.status} "
            yield from _fields(where, reply.json)


def _command_json(data):
    rows = data.parent / "rows.jsonl"
    rows.write_text('{"id": "note-2", "text": "A wren."}\n')
    for words in [
        ["search", "kite", "--explain", "--facets"],
        *(["get", f"{HOME}kite"], ["why", f"{HOME}red-kite"], ["links"], ["links", "kite"]),
        *(["report"], ["analysis"], ["status"], ["versions"], ["diff", 1, 2], ["check"]),
        *(["remove", f"{HOME}owl"], ["restore", f"{HOME}owl"], ["import", rows], ["build"]),
        *(["export", "--format", "jsonl", data.parent / "out.jsonl"], ["rollback"], ["compact"]),
        ["reconvert"],
    ]:
        yield from _fields(f"json {words[0]} ", ask(data, *words))


def _fields(path, value):
    if isinstance(value, dict):
        for key, inner in value.items():
            if key.isidentifier() and ".facets." not in path:
                yield from _fields(f"{path}.{key}", {} if key in _MAPS else inner)
                yield f"{path}.{key}"
    elif isinstance(value, list):
        for item in value:
            yield from _fields(f"{path}[]", item)
