"""The configuration in force: the file's, or else the last good one, which the store keeps."""

import os
import time
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from indexlib.errors import DamagedError
from indexlib.sources.dropped import deleted_seeds, with_dropped_denied
from indexlib.sources.file import SUPERVISED_VARIABLE, ConfigError, config_path, load_config
from indexlib.sources.model import Config, Source
from indexlib.sources.secrets import without_secrets
from indexlib.storage import DataFolder, Store, open_store
from indexlib.storage.sealed_json import read_json, write_json
from indexlib.storage.store import StorageError, time_in_name, unique_stem

FORMAT_VERSION = 1
FOLDER = "sources"

_BUCKET_POLL_SECONDS = 2.0


class Kept(NamedTuple):
    """The last good configuration and the sources dropped from it, with no literal secret."""

    config: Config
    retired: Mapping[str, Source]


class CurrentConfig:
    """Follows a data folder's `freshdex.toml`.

    `config` is the file's configuration. While the file is missing, has no sources or has a
    mistake, it is the last good one. `error` is the file's present mistake, if any. `retired` has
    the last definition of each source that was dropped, by name.
    """

    def __init__(self, data: DataFolder) -> None:
        self.path = config_path(data)
        self.config = Config()
        self.error: ConfigError | None = None
        self.retired: Mapping[str, Source] = {}
        self._data = data
        self._store = open_store(data)
        self._stamp: tuple[int, ...] | None = None
        self._written = Config()  # what the file says; empty while it has a mistake
        self._kept_name: str | None = None
        self._next_poll = 0.0
        self._was_from_file = False
        self._is_unkept = False  # `config` is newer than what the store has
        self.reload()

    @property
    def is_from_file(self) -> bool:
        """Whether the sources in `config` are what the file says now."""
        return bool(self._written.sources)

    @property
    def absence(self) -> str | None:
        """A warning, if the file was emptied, or went missing while this process followed it."""
        is_expected = self._was_from_file or self.path.exists()
        if self.is_from_file or self.error or not (self.config.sources and is_expected):
            return None
        return f"{self.path} is missing or has no sources. Restore it."

    def checked(self) -> Config:
        """`config`, for a command that refuses a file with a mistake. Raises ConfigError."""
        if self.error is not None:
            raise self.error
        return self.config

    def reload(self) -> bool:
        """Follow any edit, and say whether `config` changed. Cheap when nothing did."""
        before = self.config
        if is_edited := (stamp := self._file_stamp()) != self._stamp:
            self._stamp = stamp
            try:
                self._written, self.error = load_config(self._data), None
            except ConfigError as error:
                self._written = Config()
                self.error = None if os.environ.get(SUPERVISED_VARIABLE) else error
        if self._written.sources:
            self.config, self._was_from_file = self._written, True
            if is_edited or (self._is_unkept and self._is_poll_due()):
                self._keep(before)
        elif is_edited or self._is_poll_due():
            self._fall_back(is_edited)
        return self.config is not before and self.config != before

    def _file_stamp(self) -> tuple[int, ...]:
        try:
            status = self.path.stat()
        except OSError as error:
            return (error.errno or 0,)
        return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns

    def _is_poll_due(self) -> bool:
        if time.monotonic() < self._next_poll:
            return False
        is_cheap = self._store.is_local and not self._written.sources
        self._next_poll = time.monotonic() + (0 if is_cheap else _BUCKET_POLL_SECONDS)
        return True

    def _keep(self, before: Config) -> None:
        try:
            kept = read_kept(self._store)
        except DamagedError:
            kept = Kept(Config(), {})
        self.retired = _retired([*self.retired.values(), *before.sources], kept, self.config)
        self.config = self._written = with_dropped_denied(self.config, self.retired.values())
        # On a full or read-only disk the file still counts, and a later reload tries again.
        self._is_unkept = True
        with suppress(StorageError):
            if (wanted := Kept(without_secrets(self.config), self.retired)) != kept:
                _write_kept(self._store, wanted)
            self._is_unkept = False

    def _fall_back(self, is_edited: bool) -> None:
        name = max(self._store.list(FOLDER), default=None)
        if name == self._kept_name and not is_edited:
            return
        config, retired = read_kept(self._store)
        # The configuration in memory still has its secrets.
        if self._is_unkept or without_secrets(self.config) == config:
            config, retired = self.config, {**retired, **self.retired}
        if self._written != Config():
            config = replace(self._written, sources=config.sources)
        self.config, self.retired, self._kept_name = config, retired, name


def read_kept(store: Store) -> Kept:
    """What the store keeps. It is empty if no file with sources was ever read."""
    while name := max(store.list(FOLDER), default=None):
        with suppress(FileNotFoundError):  # another process has just replaced it
            fields = read_json(store, name, FORMAT_VERSION, "Restore freshdex.toml to replace it.")
            retired = msgspec.convert(fields["retired"], list[Source])
            config = msgspec.convert(fields["config"], Config)
            return Kept(config, {source.name: source for source in retired})
    return Kept(Config(), {})


def keep(store: Store, config: Config) -> None:
    """Make this the last good configuration, even if it has no sources."""
    _write_kept(store, Kept(without_secrets(config), _retired((), read_kept(store), config)))


def _retired(earlier: Iterable[Source], kept: Kept, config: Config) -> dict[str, Source]:
    present = {source.name for source in config.sources}
    known = {each.name: each for each in (*kept.retired.values(), *kept.config.sources, *earlier)}
    known |= {each.name: each for each in deleted_seeds(known, config.sources)}
    dropped = tuple(source for name, source in known.items() if name not in present)
    return {source.name: source for source in without_secrets(Config(dropped)).sources}


def _write_kept(store: Store, kept: Kept) -> None:
    older = store.list(FOLDER)
    stem = unique_stem(not_before=max(map(time_in_name, older), default=0) + 1)
    fields = {"config": kept.config, "retired": list(kept.retired.values())}
    write_json(store, f"{FOLDER}/{stem}", FORMAT_VERSION, msgspec.to_builtins(fields))
    for name in older:
        store.delete(name)
