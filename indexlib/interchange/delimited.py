"""CSV, with commas, semicolons, tabs or bars. Whatever stands above the header is passed over."""

import csv
import io
from collections.abc import Iterable, Iterator
from itertools import islice

from indexlib.errors import InputError
from indexlib.interchange.entries import Entry, Rejected, Remark
from indexlib.interchange.rows import REQUIRED, RowReader, are_enough, columns_of
from indexlib.textfiles import MAX_LINE_CHARACTERS, decoded_lines

MAX_LINES_ABOVE_HEADER = 100

_DELIMITERS = ",;\t|"


def read(stream: io.BufferedReader, name: str, rows: RowReader) -> Iterator[Entry]:
    csv.field_size_limit(MAX_LINE_CHARACTERS)
    lines = decoded_lines(stream, name)
    header_line, header, delimiter = _find_header(lines, name)
    columns = columns_of(tuple(header))
    needed = max(header.index(columns[each]) for each in ("text", "html") if each in columns) + 1
    if repeated := sorted({each for each in header if each and header.count(each) > 1}):
        raise InputError(f"{name}, line {header_line}: two columns are named {repeated[0]}.")
    for number, cells in _numbered_rows(lines, delimiter, header_line, name):
        place = f"{name}, line {number}"
        cells = [cell.strip() for cell in cells]
        is_comment = bool(cells) and cells[0].startswith("#")
        if not any(cells) or cells == header or (is_comment and len(cells) < needed):
            continue
        if any(cells[len(header) :]) or len(cells) < needed:
            yield Rejected(
                place,
                f"it has {len(cells)} fields, but the header has {len(header)}; "
                f"a field with {delimiter!r} in it must be in double quotes",
            )
        elif is_comment and cells[0].startswith("# "):
            yield Remark(place, "it is passed over as a comment")
        else:
            yield from rows.entries(place, dict(zip(header, cells, strict=False)))


def _find_header(lines: Iterator[str], name: str) -> tuple[int, list[str], str]:
    first = ""
    for number, line in enumerate(islice(lines, MAX_LINES_ABOVE_HEADER + 1), 1):
        first = first or line.strip()
        for delimiter in _DELIMITERS:
            cells = next(csv.reader([line[:65536]], delimiter=delimiter, skipinitialspace=True), [])
            if are_enough(header := [cell.strip() for cell in cells]):
                return number, header, delimiter
    raise InputError(
        f"{name}, line 1: no header names {REQUIRED}. The file begins {first[:80]!r}. "
        "Add a header line, or give --format if it isn't CSV."
    )


def _numbered_rows(
    lines: Iterable[str], delimiter: str, number: int, name: str
) -> Iterator[tuple[int, list[str]]]:
    """Each row, with the number of its first line."""
    taken: list[str] = []

    def remembered() -> Iterator[str]:
        for line in lines:
            taken.append(line)
            yield line
        # A quote that is still open at the end takes this in too, and so spans lines.
        taken.append("\n")
        yield "\n"

    try:
        for cells in csv.reader(remembered(), delimiter=delimiter, skipinitialspace=True):
            if len(taken) > 1:
                # A stray quote swallows the rows after it, so only a sound one may span lines.
                sound = [*taken[:-1], taken[-1].rstrip()]
                next(csv.reader(sound, delimiter=delimiter, skipinitialspace=True, strict=True))
            yield number + 1, cells
            number += len(taken)
            taken.clear()
    except csv.Error as error:
        raise InputError(
            f"{name}, line {number + 1}: a quote isn't closed ({error}). "
            'Put the field in double quotes, and write each quote inside it as "".'
        ) from error
