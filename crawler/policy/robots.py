"""robots.txt, by RFC 9309. Where a file can be read in two ways, the stricter one holds."""

import re
from collections.abc import Iterator
from typing import NamedTuple, Self
from urllib.parse import unquote_to_bytes

from pipelines.robot_name import TOKEN

MAX_BYTES = 1024 * 1024
MAX_REDIRECTS = 5

_BYTE_ORDER_MARK = re.compile(rb"\A\xef(?:\xbb\xbf?)?")
_LINE = re.compile(r"\s*(user[ -]?agent|crawl[ -]delay|[a-z-]+)\s*[:\s]\s*(.*)", re.IGNORECASE)
_RAW_BYTE = re.compile("[\udc80-\udcff]")
_ORIGIN = re.compile(r"\A[a-z][a-z0-9+.-]*://[^/?#]*", re.IGNORECASE)
_SECONDS = re.compile(r"\d*[.,]?\d+")
_FIELDS = {
    **dict.fromkeys(["user-agent", "useragent", "user agent"], "user-agent"),
    **dict.fromkeys(["disallow", "dissallow", "dissalow", "disalow", "disallaw"], "disallow"),
    **dict.fromkeys(["crawl-delay", "crawl delay"], "crawl-delay"),
    **dict.fromkeys(["sitemap", "sitemaps", "site-map"], "sitemap"),
    "diasllow": "disallow",
    "allow": "allow",
}


class _Rule(NamedTuple):
    """Rules sort by precedence: the longest wins, and of two as long, the one that allows."""

    length: int
    allows: bool
    parts: list[bytes]  # between its wildcards; escapes are decoded, here and in paths
    is_anchored: bool  # it ends in $

    @classmethod
    def of(cls, pattern: str, *, allows: bool) -> Self:
        if not allows and not pattern.startswith(("/", "*")):
            # A whole URL or a bare name matches no path, but its author meant to forbid one.
            pattern = "/" + _ORIGIN.sub("", pattern).removeprefix("/")
        is_anchored = pattern.endswith("$")
        parts = [unquote_to_bytes(part) for part in pattern.removesuffix("$").split("*")]
        length = len(b"*".join(parts)) + is_anchored
        return cls(length, allows, parts, is_anchored)

    def matches(self, path: bytes) -> bool:
        first, *others = self.parts
        if not path.startswith(first):
            return False
        position = len(first)
        for part in others:
            position = path.find(part, position)
            if position < 0:
                return False
            position += len(part)
        if self.is_anchored:
            return path.endswith(others[-1]) if others else position == len(path)
        return True


class Robots:
    """The part of a robots.txt that applies to one crawler. With no text, all is allowed."""

    def __init__(self, text: str = "") -> None:
        self.text = text
        self.crawl_delay = 0.0
        self.sitemaps: list[str] = []
        self._rules: list[_Rule] = []
        for line in text.split("\n"):
            field, _, value = line.partition(": ")
            if value:
                self._add(field, value)
        self._rules.sort(reverse=True)
        self._bans = tuple(rule.parts[0] for rule in self._rules if not rule.allows)

    @classmethod
    def parse(cls, body: bytes, token: str) -> Self:
        groups: dict[str, list[str]] = {}
        sitemaps = []
        agents: set[str] = set()
        is_in_rules = False
        for field, value in _records(body):
            if field == "sitemap":
                sitemaps.append(f"{field}: {value}")
            elif field == "user-agent":
                agents = set() if is_in_rules else agents
                is_in_rules = False
                named = TOKEN.match(value)
                if named and named[0].lower() in (token.lower(), "*"):
                    agents.add(named[0].lower())
                    groups.setdefault(named[0].lower(), [])
            else:
                # Only a rule ends the list of a group's agents (section 2.2.4).
                is_in_rules |= field != "crawl-delay"
                for agent in agents:
                    groups[agent].append(f"{field}: {value}")
        return cls("\n".join(groups.get(token.lower(), groups.get("*", [])) + sitemaps))

    def allows(self, url: str) -> bool:
        if not self._bans:
            return True
        path = unquote_to_bytes("/" + _ORIGIN.sub("", url).partition("#")[0].removeprefix("/"))
        if path == b"/robots.txt" or not path.startswith(self._bans):
            return True
        return next((rule.allows for rule in self._rules if rule.matches(path)), True)

    def _add(self, field: str, value: str) -> None:
        if field == "sitemap":
            self.sitemaps.append(value)
        elif field == "crawl-delay":
            if seconds := _SECONDS.match(value):
                self.crawl_delay = max(self.crawl_delay, float(seconds[0].replace(",", ".")))
        else:
            self._rules.append(_Rule.of(value, allows=field == "allow"))
            if field == "allow" and value.endswith("/index.html"):  # it is the folder's own page
                self._rules.append(_Rule.of(value.removesuffix("index.html") + "$", allows=True))


def _records(body: bytes) -> Iterator[tuple[str, str]]:
    if body.startswith((b"\xff\xfe", b"\xfe\xff")):
        body = body.decode("utf-16", "replace").encode()
    lines = _BYTE_ORDER_MARK.sub(b"", body[:MAX_BYTES]).splitlines()
    if len(body) >= MAX_BYTES:
        lines.pop()  # cut short, a rule would mean something else
    for line in lines:
        text = line.partition(b"#")[0].decode("utf-8", "surrogateescape")
        record = _LINE.match(_RAW_BYTE.sub(lambda raw: f"%{ord(raw[0]) & 0xFF:02X}", text))
        if record and (field := _FIELDS.get(record[1].lower())):
            yield field, record[2].strip()
