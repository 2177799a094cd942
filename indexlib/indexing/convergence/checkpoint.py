"""The checkpoint: which corpus chunks are known to agree with which rules."""

from collections.abc import Mapping
from contextlib import suppress
from typing import NamedTuple, Self

import msgspec
from msgspec.structs import replace

from indexlib.errors import DamagedError
from indexlib.sources.current import CurrentConfig
from indexlib.sources.earlier_crawl import has_earlier_crawl
from indexlib.sources.model import Source
from indexlib.storage.sealed_json import read_json, write_json
from indexlib.storage.store import Store, checksum, time_in_name, unique_stem

FOLDER = "corpus/convergence"
FORMAT_VERSION = 1

# For each seed, the URLs whose folders its redirects have brought in.
Roots = Mapping[str, list[str]]


class Rules(NamedTuple):
    """All of the configuration that decides what a stored row should hold."""

    sources: tuple[Source, ...]
    retired: tuple[Source, ...]
    has_earlier_crawl: bool  # the sites that release 0.1.0 crawled were added to the file

    @classmethod
    def of(cls, current: CurrentConfig, store: Store) -> Self:
        return cls(current.config.sources, (*current.retired.values(),), has_earlier_crawl(store))

    def digest(self) -> str:
        """A checksum that ignores secrets, and the keys that only pace the crawl."""
        sources = [
            (
                replace(source, login=None, credentials=None, delay=None, revisit=None),
                bool(source.login or source.credentials),
            )
            for source in self.sources
        ]
        retired = sorted(source.name for source in self.retired)
        return checksum([msgspec.json.encode([sources, retired, self.has_earlier_crawl])])


class Checkpoint(NamedTuple):
    digest: str  # of the rules
    chunks: list[str]
    roots: Roots
    too_deep: Mapping[str, int]  # the pages that only a depth limit leaves out, with that limit


def read_checkpoint(store: Store) -> Checkpoint:
    """The latest one. Losing it only costs one pass over the corpus."""
    if name := max(store.list(FOLDER), default=None):
        with suppress(FileNotFoundError, DamagedError):
            fields = read_json(store, name, FORMAT_VERSION, "")
            return Checkpoint(*(fields[name] for name in Checkpoint._fields))
    return Checkpoint("", [], {}, {})


def write_checkpoint(store: Store, checkpoint: Checkpoint) -> None:
    older = store.list(FOLDER)
    stem = unique_stem(not_before=max(map(time_in_name, older), default=0) + 1)
    write_json(store, f"{FOLDER}/{stem}", FORMAT_VERSION, checkpoint._asdict())
    for name in older:
        store.delete(name)
