"""The `seeds` argument: URLs, files of URLs and local folders, as people type and save them."""

import csv
import logging
import os
import re
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import NamedTuple

from indexlib.errors import InputError, UsageError
from indexlib.sources.scope import path_of_file_url, scheme_of
from indexlib.textfiles import content_lines
from indexlib.urls import typed_url

logger = logging.getLogger(__name__)

_PATH_START = re.compile(r"/(?!/)|\.\.?/|~")
_HAS_SCHEME = re.compile(r"[a-z][a-z0-9+.-]*://", re.IGNORECASE)
_FILE_ENDING = r"\.(?:txt|text|[ct]sv|lst|list|urls|seeds|gz|jsonl?|xlsx?|html?|php|pdf)"
_BARE_HOST = re.compile(
    rf"(?![^/]*{_FILE_ENDING}$)"
    r"(?:localhost|[\w-]+(?=:\d)|\[[0-9a-f:.]+\]|\d+(?:\.\d+){3}|(?:[\w-]+\.)+[^\W\d][\w-]+\.?)"
    r"(?::\d+)?(?:[/?#]|$)",
    re.IGNORECASE,
)
_USER_AND_PASSWORD = re.compile(r"(?<=://)([^/?#@\s]*)@")
_TRAILING_COMMENT = re.compile(r"\s+#\s.*")
_URL_COLUMN = re.compile(r"(?:seed|start)?[ _-]?(?:url|seed|address|link|site|website)s?", re.I)
_CATEGORY_COLUMN = re.compile(r"category|categories|topic|section|group", re.IGNORECASE)
_QUOTED_URL = re.compile(r"""["'<]([^"<>]+?)["'>](?=$|[\s,;])(.*)""")
# A comma or a semicolon may also be part of a URL, as in `;id=3`, `1.5,2.5` or `Paris,_Texas`.
_MAY_END_URL = re.compile(r"""[,;](?=[,;]*$|"|\w+://|[^\W\d_][^=.]*$)""")
_SURELY_WHOLE_URL = re.compile(r"(?:\w+://)?[^/]+|.*/|.*\.[a-z]{2,5}")


class Seed(NamedTuple):
    url: str
    category: str | None = None
    login: str | None = None  # the `user:password` that was typed in it
    is_scheme_guessed: bool = False


def read_seeds(argument: str, schemes: Collection[str]) -> list[Seed]:
    """The seeds in a comma-separated argument, whose URLs may be of these schemes."""
    seeds: list[Seed] = []
    for part in _parts(argument.strip()):
        if _exists(part):
            seeds += _from_path(Path(part).expanduser(), schemes)
        elif _looks_like_url(part):
            seeds.append(_seed(part, None, schemes))
        else:
            raise UsageError(
                f"The seed {_shown(part)} is not a URL, and no such file or folder is in "
                f"{Path.cwd()}. Check the path, or write a URL such as https://example.org/."
            )
    return seeds


def _parts(argument: str) -> list[str]:
    if _exists(argument):
        return [argument]
    parts: list[str] = []
    for piece in re.split(r",|\s+(?=\w+://)", argument):
        text = piece.strip()
        is_in_a_path = bool(parts) and re.search(r"://[^/]*/.*[^/]$", parts[-1]) is not None
        if text and text == piece and is_in_a_path and not (_looks_like_url(text) or _exists(text)):
            parts[-1] += f",{text}"
        elif text:
            parts.append(text)
    return parts


def _exists(text: str) -> bool:
    # Unlike Path's, these raise nothing for a name that is too long or an unknown `~user`.
    return os.path.exists(os.path.expanduser(text))  # noqa: PTH110, PTH111


def _looks_like_url(text: str) -> bool:
    return bool(_HAS_SCHEME.match(text) or _BARE_HOST.match(text))


def _from_path(path: Path, schemes: Collection[str]) -> list[Seed]:
    if path.is_dir():
        return [_seed(path.resolve().as_uri(), None, schemes)]
    seeds = []
    for number, text, category in _rows(path):
        try:
            seeds.append(_seed(_as_url(text, path.parent), category, schemes))
        except UsageError as error:
            raise InputError(f"{path}, line {number}: {error}") from None
    if not seeds:
        raise InputError(f"{path} holds no seeds. Put one URL on each line.")
    return seeds


def _rows(path: Path) -> Iterator[tuple[int, str, str | None]]:
    """Each line's number, URL and category."""
    lines = [
        (number, _TRAILING_COMMENT.sub("", line))
        for number, line in content_lines(path)
        if line.strip(',;"` \t') and not line.lower().startswith("sep=")
    ]
    for position, (_, line) in enumerate(lines):
        if header := _Header.find(line):
            for number, title in lines[:position]:
                logger.warning("%s, line %d: took %r for a title.", path, number, title)
            yield from ((number, *header.read(row)) for number, row in lines[position + 1 :])
            return
        if _looks_like_url(start := line.lstrip("\"'<")) or _PATH_START.match(start):
            break
    has_columns = path.suffix.lower() == ".csv" or (
        len(lines) > 1 and all(_MAY_END_URL.search(line.split()[0]) for _, line in lines)
    )
    for number, line in lines:
        url, rest = _folder_and_rest(line, path.parent) or _url_and_rest(line, has_columns)
        category = " ".join(rest.strip(',;" \t').split())
        if _HAS_SCHEME.match(category):
            raise InputError(f"{path}, line {number}: two URLs. Put one on each line.")
        yield number, url, category or None


def _folder_and_rest(line: str, base: Path) -> tuple[str, str] | None:
    """A folder's name may have spaces, so the longest start of the line that exists is taken."""
    if _PATH_START.match(line):
        for gap in reversed(list(re.finditer(r"[\s,;]+|$", line))):
            if _exists(str(base / os.path.expanduser(line[: gap.start()]))):  # noqa: PTH111
                return line[: gap.start()], line[gap.start() :]
    return None


def _as_url(text: str, base: Path) -> str:
    """A path in a seeds file starts in that file's folder."""
    if not _PATH_START.match(text):
        return text
    return (base / os.path.expanduser(text)).resolve().as_uri()  # noqa: PTH111


def _url_and_rest(line: str, has_columns: bool) -> tuple[str, str]:
    if quoted := _QUOTED_URL.match(line):
        return quoted[1].strip(), quoted[2]
    word = line.split()[0]
    end = len(word.rstrip(",;"))
    for separator in _MAY_END_URL.finditer(word):
        if has_columns or _SURELY_WHOLE_URL.fullmatch(word, 0, separator.start()):
            end = separator.start()
            break
    return line[:end], line[end:]


class _Header(NamedTuple):
    """The columns of a seed list that was saved from a spreadsheet."""

    delimiter: str
    url: int
    category: int | None

    @classmethod
    def find(cls, line: str) -> "_Header | None":
        delimiter = next((each for each in "\t;,| " if each in line), "\t")
        names = _cells(line, delimiter)
        url = next((at for at, name in enumerate(names) if _URL_COLUMN.fullmatch(name)), None)
        if url is None or any(map(_looks_like_url, names)):
            return None
        if delimiter == " " and not _CATEGORY_COLUMN.fullmatch(names[-1]):
            return None  # a title, such as "Sites to crawl"
        named = (at for at, name in enumerate(names) if _CATEGORY_COLUMN.fullmatch(name))
        return cls(delimiter, url, next(named, 1 - url if len(names) == 2 else None))

    def read(self, line: str) -> tuple[str, str | None]:
        cells = dict(enumerate(_cells(line, self.delimiter)))
        # A line loses its leading tabs when it is stripped.
        url = cells.get(self.url, cells[0]) if len(cells) == 1 else cells.get(self.url, "")
        if self.category is None or len(cells) == 1:
            return url, None
        return url, cells.get(self.category) or None


def _cells(line: str, delimiter: str) -> list[str]:
    if delimiter == " ":
        return line.split(maxsplit=1)
    cells = next(csv.reader([line[:100_000]], delimiter=delimiter, skipinitialspace=True))
    return [" ".join(cell.split()) for cell in cells]


def _seed(text: str, category: str | None, schemes: Collection[str]) -> Seed:
    url = typed_url(text) if _looks_like_url(text) else None
    if url is None:
        raise UsageError(f"{_shown(text)} is not a valid URL. Write it as https://example.org/.")
    if scheme_of(url) not in schemes:
        raise UsageError(
            f"Can't crawl {_shown(text)}: the scheme must be one of {', '.join(sorted(schemes))}. "
            "Others need a protocol module in DOWNLOAD_HANDLERS."
        )
    if scheme_of(url) == "file":
        url = _local_folder(url)
    login = _USER_AND_PASSWORD.search(text)
    is_guessed = scheme_of(url) == "https" and not _HAS_SCHEME.match(text)
    return Seed(url, category, login[1] if login else None, is_guessed)


def _local_folder(url: str) -> str:
    path = path_of_file_url(url)
    if not path.exists():
        raise UsageError(f"There is no {path} to crawl. Check the path.")
    return f"{url.rstrip('/')}/" if path.is_dir() else url


def _shown(text: str) -> str:
    return repr(re.sub(r"^(\w+://)?.*@", r"\1***@", text)[:200])
