"""The Link header of RFC 8288."""

import re
from collections.abc import Iterator

_PARAMETER = re.compile(r'\s*+;\s*+([^\s=;,]*+)\s*+(?:=\s*+(?:"((?:[^"\\]|\\.)*+)"|([^;,]*+)))?')
_TARGET = re.compile(r"<([^<>]*+)>")


def links_with_relation(header: str, relation: str) -> Iterator[str]:
    """The header's references with this relation, except those anchored to another page."""
    for line in header.split("\n"):
        position = 0
        while target := _TARGET.search(line, position):
            position = target.end()
            parameters: dict[str, str] = {}
            while parameter := _PARAMETER.match(line, position):
                position = parameter.end()
                parameters.setdefault(parameter[1].lower(), parameter[2] or parameter[3] or "")
            relations = parameters.get("rel", "").strip("' ").lower().split()
            if relation in relations and not parameters.get("anchor"):
                yield target[1].strip()
