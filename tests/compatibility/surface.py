"""The public interface as a set of lines. Adding to the interface only ever adds lines."""

import argparse
import dataclasses
import importlib
import inspect
import json
import re
from pathlib import Path

from scrapy.settings import default_settings

import crawler.settings
import indexlib
from crawler.cli import COMMANDS
from crawler.config.options import ARGUMENTS, MODES
from crawler.policy import freshness
from crawler.policy.scope import SCOPES
from indexlib.cli import COMMANDS as INDEXLIB_COMMANDS
from indexlib.clicks.tables import CLICKS, QUERIES
from indexlib.corpus.schema import FETCHES, PAGES
from indexlib.server.routes import admin, api, machines, pages, personal
from tests.compatibility.birds import HOME
from tests.compatibility.facts import ask
from tests.support.serving import ADMIN, running

ROOT = Path(__file__).parents[2]

# The public names of modules that have no __all__.
_NAMED = {
    "crawler.policy.freshness.simulator": ["BASELINES", "Simulation", "simulate", "typical_web"],
    "pipelines.analyzers": ["tree_of"],
    "pipelines.convert.options": ["Options"],
    "pipelines.document": ["ConversionError", "Document", "Link", "Listed", "Source"],
    "pipelines.items": ["PageItem"],
}
# The public methods of classes that also have others.
_MEMBERS = {
    "History": ["first", "visited", "to_bytes", "from_bytes"],
    "Options": ["robot_name", "content_selector", "boilerplate_selector"],
    "Pages": ["of"],
    "PageItem": [],
    "Planner": ["plan"],
    "RevisitSettings": [],
}
_MADE_BY_USERS = {"Context", "Planner", "RevisitSettings"}

# Their keys are data, not fields.
_MAPS = {"explanation", "analysis", "headers", "outcomes", "status_codes", "mime_types", "sizes"}


def surface(data):
    """`data` is a copy of a release's folder, which the commands are tried on, and change."""
    parts = [_python(), _commands(), _settings(), _columns(), _routes()]
    return {line for part in [*parts, _api_json(data), _command_json(data)] for line in part}


def _python():
    modules = {module.__name__: module.__all__ for module in (indexlib, freshness)} | _NAMED
    for module, names in modules.items():
        for name in names:
            thing = getattr(importlib.import_module(module), name, None)
            if thing is not None:
                yield from (f"python {module}.{line}" for line in _uses(name, thing))
    report = inspect.signature(indexlib.build).return_annotation
    yield from (f"python indexlib.build().{field}" for field in report._fields)


def _uses(name, thing):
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
    own = [member for member in vars(thing) if not re.match("_(?!_(len|enter|exit)__)", member)]
    members = _MEMBERS.get(name, own)
    if dataclasses.is_dataclass(thing) and name not in ("Options", "Pages"):
        members = [*members, *(field.name for field in dataclasses.fields(thing))]
    for member in members:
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
    """Those that the manual offers and the code knows."""
    folders = [ROOT / package for package in ("crawler", "indexlib", "pipelines")]
    source = "".join(path.read_text("utf-8") for f in folders for path in f.rglob("*.py"))
    quoted = set(re.findall(r'"([A-Z][A-Z_]+)"', source))
    manual = (ROOT / "docs/settings.md").read_text("utf-8")
    offered = re.findall(r"`([A-Z][A-Z_]+)`", manual.rpartition("\n## ")[0])  # less Scrapy's wiring
    known = {*quoted, *dir(crawler.settings), *dir(default_settings)}
    yield from (f"setting {name}" for name in known.intersection(offered))
    yield from (f"variable {name}" for name in quoted if name.startswith("FRESHDEX_"))
    yield from (f"argument {name}" for name in ARGUMENTS)
    yield from (f"argument scope={name}" for name in SCOPES)
    yield from (f"argument mode={name}" for name in MODES)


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
    for module in (admin, api, machines, pages, personal):
        for route in module.ROUTES:
            yield from (f"route {method} {route.path}" for method in route.methods - {"HEAD"})
    description = json.loads((ROOT / "indexlib/server/openapi.json").read_bytes())
    for path, operations in description["paths"].items():
        for method, operation in operations.items():
            for parameter in operation.get("parameters", []):
                if reference := parameter.get("$ref"):
                    parameter = description["components"]["parameters"][reference.split("/")[-1]]
                yield f"route {method.upper()} {path}?{parameter['name']}="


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
