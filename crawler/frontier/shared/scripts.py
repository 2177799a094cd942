"""The Lua scripts, each put together from the files that it needs."""

import hashlib
from functools import cache
from importlib.resources import files
from typing import NamedTuple

_NEEDS = {
    "step": ("packed", "hosts", "leases"),
    "leave": ("hosts", "leases"),
    "status": ("hosts", "leases"),
    "wake": ("hosts",),
    "rerank": ("hosts",),
    "has_seen": ("packed",),
    "resume": ("hosts", "leases"),
    "repair": ("hosts",),
}


class Script(NamedTuple):
    source: str
    sha: str


@cache
def script(name: str) -> Script:
    folder = files("crawler.frontier.shared") / "lua"
    parts = ("base", *_NEEDS[name], name)
    source = "\n".join((folder / f"{part}.lua").read_text("utf-8") for part in parts)
    return Script(source, hashlib.sha1(source.encode(), usedforsecurity=False).hexdigest())
