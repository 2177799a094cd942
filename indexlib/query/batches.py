"""Reads a file of queries: `qid<TAB>query` a line."""

import re
from collections.abc import Iterator

from indexlib.errors import InputError
from indexlib.textfiles import content_lines

_HEADER = re.compile(
    r'"?(?:q|query|topic)?[ _-]?(?:id|no|num|number)"?\s*[\t,;]\s*"?(?:query|text|title)\W*',
    re.IGNORECASE,
)


def read_queries(path: str) -> list[tuple[str, str]]:
    """Each query with its id. A header row, and any title above it, are left out."""
    lines = list(content_lines(path))
    separator = "\t"
    for place, (_, line) in enumerate(lines[:10]):
        if _HEADER.fullmatch(line):
            separator = next(sign for sign in "\t;," if sign in line)
            lines = lines[place + 1 :]
            break
    queries = list(_split(path, lines, separator))
    if not queries:
        raise InputError(f"{path} has no queries. Write an id, a tab and a query on each line.")
    return queries


def _split(path: str, lines: list[tuple[int, str]], separator: str) -> Iterator[tuple[str, str]]:
    first_seen: dict[str, int] = {}
    for number, line in lines:
        if not line.strip(f"{separator} "):
            continue
        qid, found, query = line.partition(separator)
        qid, query = qid.strip(), query.strip()
        # A line's end is stripped, so a numbered id alone is an empty query.
        if not found and (len(qid.split()) > 1 or not re.search(r"\d", qid)):
            raise InputError(
                f"{path}, line {number}: there is no {'tab' if separator == chr(9) else separator} "
                "after the query's id. Write an id, a tab and a query on each line."
            )
        is_quoted = len(qid) > 2 and qid[0] == qid[-1] == '"'
        qid = qid[1:-1] if is_quoted else qid
        if first_seen.setdefault(qid, number) != number:
            raise InputError(
                f"{path}, line {number}: the id {qid} is on line {first_seen[qid]} too. "
                "Give each query its own."
            )
        yield qid, _unquoted(query.rstrip(f"{separator} "), is_quoted, separator)


def _unquoted(query: str, quotes_all: bool, separator: str) -> str:
    """Undoes a spreadsheet's quoting, which differs from a phrase by what it holds."""
    if not re.fullmatch(r'"(?:[^"]|"")*"', query):
        return query
    inner = query[1:-1]
    return inner.replace('""', '"') if quotes_all or '""' in inner or separator in inner else query
