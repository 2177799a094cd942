"""Reads a file of queries: `qid<TAB>query` a line, or a sheet whose header names those columns."""

import csv
import re
from collections.abc import Iterator

from indexlib.errors import InputError
from indexlib.textfiles import numbered_lines

_ID_COLUMN = re.compile(r"(?:q|query|topic)?[ _-]?(?:id|no|num|number)", re.IGNORECASE)
_QUERY_COLUMN = re.compile(r"query|text|title", re.IGNORECASE)
_LINES_ABOVE_HEADER = 10
_ADVICE = "Write an id, a tab and a query on each line."

_Lines = list[tuple[int, str]]


def read_queries(path: str) -> list[tuple[str, str]]:
    """Each query with its id. A header row, and any title above it, are left out."""
    lines = [
        (number, line)
        for number, line in numbered_lines(path)
        if line.strip(" \t,;") and not line.lstrip().startswith("#")
    ]
    queries: dict[str, str] = {}
    first_lines: dict[str, int] = {}
    for number, qid, query in _rows(path, lines):
        if not qid:
            raise InputError(f"{path}, line {number}: the query has no id. {_ADVICE}")
        if first_lines.setdefault(qid, number) != number:
            raise InputError(
                f"{path}, line {number}: the id {qid} is on line {first_lines[qid]} too. "
                "Give each query its own."
            )
        queries[qid] = query
    if not queries:
        raise InputError(f"{path} has no queries. {_ADVICE}")
    return list(queries.items())


def _rows(path: str, lines: _Lines) -> Iterator[tuple[int, str, str]]:
    for place, (_, header) in enumerate(lines[:_LINES_ABOVE_HEADER]):
        for separator in "\t;,":
            names = _cells(header, separator)
            columns = [_column(names, pattern) for pattern in (_ID_COLUMN, _QUERY_COLUMN)]
            if min(columns) >= 0:
                return _sheet_rows(path, lines[place + 1 :], separator, columns, len(names))
    return _sheet_rows(path, lines, "\t", [0, 1], 2)


def _column(names: list[str], pattern: re.Pattern[str]) -> int:
    return next((place for place, name in enumerate(names) if pattern.fullmatch(name)), -1)


def _sheet_rows(
    path: str, lines: _Lines, separator: str, columns: list[int], width: int
) -> Iterator[tuple[int, str, str]]:
    sign = "tab" if separator == "\t" else f"'{separator}'"
    for number, line in lines:
        cells = _cells(line, separator)
        if len(cells) <= max(columns):
            raise InputError(
                f"{path}, line {number}: there is no {sign} before a column. {_ADVICE}"
            )
        if any(cells[width:]):
            raise InputError(f"{path}, line {number}: there is a {sign} too many. {_ADVICE}")
        yield number, cells[columns[0]], cells[columns[1]]


def _cells(line: str, separator: str) -> list[str]:
    """Quotes are a spreadsheet's where they show it; otherwise they are a phrase's, and stay."""
    plain = [cell.strip() for cell in line.split(separator)]
    quotes_all = all(cell.startswith('"') for cell in plain if cell)
    cuts_a_quote = any(cell.startswith('"') and cell.count('"') % 2 for cell in plain[:-1])
    if quotes_all or cuts_a_quote or any(cell.startswith('"') and '""' in cell for cell in plain):
        try:
            return [cell.strip() for cell in next(csv.reader([line], delimiter=separator))]
        except csv.Error:  # a cell longer than any query may be
            return plain
    return plain
