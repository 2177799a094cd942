"""Adds, changes and drops sources in `freshdex.toml`, and leaves the rest of its text alone.

An edit is made under a lock and checked before it is written, and the file is replaced atomically.
A source is given as a table: a dict with the file's keys and values, such as `revisit="1d"`.
"""

import os
import re
import stat
import tomllib
from collections.abc import Container, Iterator, Mapping
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

import msgspec
import tomlkit

from indexlib.errors import UsageError
from indexlib.sources.current import keep, read_kept
from indexlib.sources.file import config_path, parse_config, read_config_text
from indexlib.sources.layout import statements
from indexlib.sources.model import IMPORTED, Config, Source
from indexlib.storage import DataFolder, FolderStore, open_store
from indexlib.storage.local import write_atomically

Table = Mapping[str, Any]

_HEADING = "# What Freshdex searches, and who may read it. The manual's page is sources.md.\n"
_COMMENTS_AT_END = re.compile(r"(?:^[ \t]*#.*\n)*\Z", re.M)
_PLAIN_TEXT = re.compile(r"[ !#-\[\]-~]*")
_BLANK_SOURCE = msgspec.to_builtins(Source(name="blank"))


class Draft:
    """The file's text while it is edited. `config` is what it said before the edit."""

    def __init__(self, text: str, path: Path) -> None:
        self.config = parse_config(text, path)
        self._path = path
        self._blocks = [text if text.endswith("\n") else f"{text}\n" if text else _HEADING]
        self._places: dict[str, int] | None = None  # each source's block, once the text is split
        self._added: dict[str, str] = {}
        self.is_changed = False

    @property
    def text(self) -> str:
        return "\n".join(["".join(self._blocks), *self._added.values()])

    def table(self, name: str) -> dict[str, Any]:
        """The source as it is written, without `[defaults]`."""
        table: dict[str, Any] = tomllib.loads(self._block(name))["source"][0]
        return table

    def add(self, table: Table) -> None:
        """Add a source at the end of the file. Keys whose value is None are left out."""
        lines = (f"{key} = {_toml(value)}\n" for key, value in table.items() if value is not None)
        if table["name"] in self._added:
            raise UsageError(f"two new sources are named {table['name']}. Rename one.")
        self._added[table["name"]] = "[[source]]\n" + "".join(lines)
        self.is_changed = True

    def change(self, name: str, changes: Table) -> None:
        """Set a source's keys. A value of None removes the key."""
        document = tomlkit.parse(self._block(name))
        table = document["source"][0]
        for key, value in changes.items():
            if value is None:
                table.pop(key, None)
            elif table.get(key) != (list(value) if isinstance(value, tuple) else value):
                table[key] = tomlkit.value(_toml(value))
        self._replace(name, tomlkit.dumps(document))

    def drop(self, name: str) -> None:
        """Remove a source, with the comments that stand directly above it."""
        self._block(name)
        self._replace(name, "")

    def _block(self, name: str) -> str:
        if name in self._added:
            return self._added[name]
        if self._places is None:
            self._blocks, places = _split(self._blocks[0])
            if len(places) != len(self.config.sources):
                raise UsageError(f"{self._path}: to edit a source, write each under [[source]].")
            self._places = {
                each.name: at for each, at in zip(self.config.sources, places, strict=True)
            }
        if name not in self._places or not self._blocks[self._places[name]]:
            raise UsageError(f"there is no source named {name}. `freshdex sources` lists them.")
        return self._blocks[self._places[name]]

    def _replace(self, name: str, block: str) -> None:
        self.is_changed |= block != self._block(name)
        if name in self._added or self._places is None:
            self._added[name] = block
        else:
            self._blocks[self._places[name]] = block


@contextmanager
def editing(data: DataFolder) -> Iterator[Draft]:
    """Edit the file, which is written when the block ends. Raises ConfigError if it has a mistake.

    A file that is missing or has no sources first gets those of the last good configuration, so
    that adding one source doesn't drop the others.
    """
    path, store = config_path(data), open_store(data)
    with FolderStore(data).lock("sources"):
        text = read_config_text(path)
        draft = Draft(text, path)
        if not draft.config.sources and (kept := read_kept(store).config).sources:
            draft = Draft(_restored(draft, kept), path)
        yield draft
        if draft.is_changed:
            text = draft.text
            config = parse_config(text, path)
            _write(path, text)
            keep(store, config)


def add_source(data: DataFolder, table: Table) -> None:
    with editing(data) as draft:
        draft.add(table)


def change_source(data: DataFolder, name: str, changes: Table) -> None:
    with editing(data) as draft:
        draft.change(name, changes)


def drop_source(data: DataFolder, name: str) -> None:
    with editing(data) as draft:
        draft.drop(name)


def name_for(seed: str, taken: Container[str]) -> str:
    """A new source's name: its site's or its folder's, with more of the path if that is taken."""
    parts = urlsplit(seed)
    folders = [unquote(folder) for folder in parts.path.split("/")[1:] if folder]
    site = parts.netloc.removeprefix("www.") or (folders.pop() if folders else "files")
    name = _as_name(site)
    if name in taken and folders:
        name = _as_name(f"{site}-{folders[-1]}")
    if name not in taken and name != IMPORTED:
        return name
    return next(each for n in count(2) if (each := f"{name}-{n}") not in taken)


def _as_name(text: str) -> str:
    return re.sub(r"[^\w.]+", "-", text.lower()).strip(".-")[:56] or "site"


def _restored(draft: Draft, kept: Config) -> str:
    for source in msgspec.to_builtins(kept.sources):
        draft.add({key: value for key, value in source.items() if value != _BLANK_SOURCE[key]})
    others = {"key": kept.keys, "proxy": kept.proxy} if draft.config == Config() else {}
    tables = {name: table for name, table in msgspec.to_builtins(others).items() if table}
    return f"{draft.text}\n{tomlkit.dumps(tables)}" if tables else draft.text


def _split(text: str) -> tuple[list[str], list[int]]:
    """The text in blocks, and the numbers of those that are a source, with its comments."""
    blocks, places = [], []
    start = end = 0  # of the block so far, without what follows its last statement
    for statement in statements(text):
        if statement.is_header and len(statement.keys) == 1:
            gap = text[end : statement.start]
            comments = _COMMENTS_AT_END.search(gap)
            # Comments at the very top are about the file.
            above = end + comments.start() if comments and end else statement.start
            blocks += [text[start:end], text[end:above]]
            start = above
            if statement.keys[0] in ("source", "sources"):
                places.append(len(blocks))
        end = statement.end
    blocks += [text[start:end], text[end:]]
    for place in places:
        blocks[place] = _with_source_header(blocks[place])
    return blocks, places


def _with_source_header(block: str) -> str:
    return re.sub(r"(?m)^([ \t]*)\[+ *sources? *\]+", r"\1[[source]]", block, count=1)


def _toml(value: object) -> str:
    """A value as TOML. tomlkit's items would take seconds for a long list of seeds."""
    if isinstance(value, str):
        if _PLAIN_TEXT.fullmatch(value):
            return f'"{value}"'
        is_literal = "\\" in value and "'" not in value and value.isprintable()
        return tomlkit.string(value, literal=is_literal).as_string()
    if isinstance(value, list | tuple):
        items = [_toml(each) for each in value]
        if len(items) < 2 or sum(map(len, items)) < 72:
            return f"[{', '.join(items)}]"
        return "[\n" + "".join(f"    {item},\n" for item in items) + "]"
    if isinstance(value, Mapping):
        pairs = (
            f"{tomlkit.key(key).as_string()} = {_toml(each)}"
            for key, each in value.items()
            if each is not None
        )
        return f"{{ {', '.join(pairs)} }}"
    return tomlkit.item(value).as_string()


def _write(path: Path, text: str) -> None:
    path = path.resolve()  # a link to a file under version control stays a link
    mode = stat.S_IMODE(path.stat().st_mode) if path.exists() else 0o600
    if path.exists() and not (mode & 0o222 and os.access(path, os.W_OK)):
        raise UsageError(
            f"{path} is read-only, so the change can't be saved. Edit the file where it is "
            "managed, or make it writable."
        )
    write_atomically(path, [text.encode()])
    with suppress(PermissionError):  # some mounted file systems have no modes
        path.chmod(mode)
