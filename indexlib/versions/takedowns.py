"""Pages that must not be shown. They lie outside all versions, so no rollback brings one back.

Each change is a new file, and for each target the latest change wins. So writers need no lock,
on a disk or in a bucket, and a listing of the folder tells whether anything has changed.
"""

import time
from collections.abc import Iterable
from typing import NamedTuple

from indexlib.files import DataFolder, Store, open_store, unique_stem
from indexlib.versions.sealed_json import read_json, write_json

FOLDER = "takedowns"
FORMAT_VERSION = 1
REMEDY = "Restore it from a backup; or delete it, and repeat the removals that it held."

_MAX_FILES = 16
_HIDDEN, _PURGED, _REFETCH, _PURGE_BEGAN = "hidden", "purged", "refetch", "purge"


class _Change(NamedTuple):
    """Turns one fact about one target on or off."""

    at: int
    fact: str
    target: str
    is_prefix: bool
    is_on: bool


class Takedowns:
    """A snapshot of the takedowns. Targets are ids or canonical URLs, compared as they are."""

    def __init__(self, data: DataFolder | Store) -> None:
        self._store = open_store(data)
        self.reload()

    def __bool__(self) -> bool:
        return bool(self.exact or self.prefixes)

    def hides(self, id_or_url: str) -> bool:
        return id_or_url in self.exact or id_or_url.startswith(self.prefixes)

    def is_purged(self, id_or_url: str) -> bool:
        """Whether a purge erased the page, and it is still taken down."""
        change = self._changes.get((_PURGED, id_or_url, False))
        return change is not None and change.is_on and self.hides(id_or_url)

    def has_changed(self) -> bool:
        """One listing of a small folder: microseconds on a disk, one request in a bucket."""
        return self._list() != self._files

    def reload(self) -> None:
        while True:
            files = self._list()
            try:
                changes = [change for name in files for change in self._read(name)]
            except FileNotFoundError:
                continue  # a writer folded the files into one
            if self._list() == files:
                break
        self._files = files
        self._adopt(changes)

    def add(self, target: str, *, prefix: bool = False) -> bool:
        """Hide a page, or all that start with a prefix. False if that was done already."""
        self.reload()
        is_new = target not in (self.prefixes if prefix else self.exact)
        # Written even so: an earlier attempt may have failed before its file was durable.
        self._record([(_HIDDEN, target, prefix, True)])
        return is_new

    def remove(self, target: str, *, prefix: bool = False) -> bool:
        """Undo `add`; with `prefix`, also every takedown below it. False if there was none.

        Pages that this uncovers, but that were purged, are queued for a fresh fetch.
        """
        self.reload()

        def is_lifted(name: str, is_prefix: bool) -> bool:
            return name.startswith(target) if prefix else name == target and not is_prefix

        exact = {name for name in self.exact if is_lifted(name, False)}
        prefixes = {name for name in self.prefixes if is_lifted(name, True)}
        if not exact and not prefixes:
            return False
        still_exact, still_prefixes = self.exact - exact, tuple(set(self.prefixes) - prefixes)
        uncovered = [
            url
            for url in self._targets(_PURGED)
            if url not in still_exact and not url.startswith(still_prefixes)
        ]
        self._record(
            [(_HIDDEN, name, False, False) for name in exact]
            + [(_HIDDEN, name, True, False) for name in prefixes]
            + [(_PURGED, url, False, False) for url in uncovered]
            + [(_REFETCH, url, False, True) for url in uncovered]
        )
        return True

    def mark_purged(self, ids: Iterable[str]) -> None:
        """Note that these pages are about to be erased."""
        facts = [(_PURGED, id_, False, True) for id_ in ids]
        self._record([*facts, (_PURGE_BEGAN, "", False, True)])

    @property
    def last_purge(self) -> int:
        """When pages were last marked as purged; 0 if never."""
        return max((c.at for c in self._changes.values() if c.fact == _PURGE_BEGAN), default=0)

    @property
    def to_refetch(self) -> list[str]:
        """Ids of pages that were purged and then restored. The crawler fetches them afresh."""
        return self._targets(_REFETCH)

    def mark_refetched(self, ids: Iterable[str]) -> None:
        """Take pages off `to_refetch`, once they are safely in the frontier."""
        self._record([(_REFETCH, id_, False, False) for id_ in ids])

    def _targets(self, fact: str, *, prefix: bool = False) -> list[str]:
        facts = self._changes.values()
        return sorted(
            c.target for c in facts if (c.fact, c.is_prefix, c.is_on) == (fact, prefix, True)
        )

    def _list(self) -> list[str]:
        return [name for name in self._store.list(FOLDER) if name.endswith(".json")]

    def _read(self, name: str) -> list[_Change]:
        fields = read_json(self._store, name, FORMAT_VERSION, REMEDY)
        return [_Change(*change) for change in fields["changes"]]

    def _adopt(self, changes: Iterable[_Change]) -> None:
        self._changes = {(c.fact, c.target, c.is_prefix): c for c in sorted(changes)}
        self.exact = frozenset(self._targets(_HIDDEN))
        self.prefixes = tuple(self._targets(_HIDDEN, prefix=True))

    def _record(self, facts: list[tuple[str, str, bool, bool]]) -> None:
        if not facts:
            return
        # Later than all that we have seen, even if this machine's clock is behind.
        at = max([time.time_ns() // 1000, *(change.at + 1 for change in self._changes.values())])
        changes = [_Change(at, *fact) for fact in facts]
        self._adopt([*self._changes.values(), *changes])
        folded = self._files if len(self._files) >= _MAX_FILES else []
        content = {"changes": [*self._changes.values()] if folded else changes}
        write_json(self._store, f"{FOLDER}/{unique_stem()}", FORMAT_VERSION, content)
        for name in folded:
            self._store.delete(name)
        self.reload()
