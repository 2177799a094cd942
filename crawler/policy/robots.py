"""robots.txt, by RFC 9309. We choose the group; Protego matches its rules."""

import re
from collections.abc import Iterator
from typing import Self

from protego import Protego

from pipelines.robot_name import TOKEN

MAX_BYTES = 1024 * 1024
MAX_REDIRECTS = 5

_BYTE_ORDER_MARK = re.compile(rb"\A\xef(?:\xbb\xbf?)?")
_LINE = re.compile(r"\s*(user[ -]?agent|crawl[ -]delay|[a-z-]+)\s*[:\s]\s*(.*)", re.IGNORECASE)
_RAW_BYTE = re.compile("[\udc80-\udcff]")
_FIELDS = {
    **dict.fromkeys(["user-agent", "useragent", "user agent"], "user-agent"),
    **dict.fromkeys(["disallow", "dissallow", "dissalow", "disalow", "disallaw"], "disallow"),
    **dict.fromkeys(["crawl-delay", "crawl delay"], "crawl-delay"),
    **dict.fromkeys(["sitemap", "sitemaps", "site-map"], "sitemap"),
    "allow": "allow",
}


class Robots:
    """The part of a robots.txt that applies to one crawler. With no text, all is allowed."""

    def __init__(self, text: str = "") -> None:
        self.text = text
        self._rules = Protego.parse(f"user-agent: *\n{text}")
        self.crawl_delay = self._rules.crawl_delay("*") or 0.0
        self.sitemaps = list(self._rules.sitemaps)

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
                is_in_rules = True
                for agent in agents:
                    groups[agent].append(f"{field}: {value}")
        return cls("\n".join(groups.get(token.lower(), groups.get("*", [])) + sitemaps))

    def allows(self, url: str) -> bool:
        return not self.text or self._rules.can_fetch(url, "*")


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
