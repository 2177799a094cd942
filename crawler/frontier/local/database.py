"""The SQLite file of the embedded frontier: its tables, its lock and its errors."""

import fcntl
import os
import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from indexlib.errors import DamagedError, FreshdexError
from indexlib.storage.local import FolderStore, make_folders
from indexlib.storage.modes import private_opener
from indexlib.storage.store import refuse_newer

FORMAT_VERSION = 1

# The states of a task.
QUEUED, PARKED, RELEASED, CONNECTED = range(4)

_TABLES = f"""
BEGIN;
CREATE TABLE seen (key INTEGER PRIMARY KEY);
CREATE TABLE tasks (
    key INTEGER PRIMARY KEY, host TEXT, priority INTEGER, turn INTEGER, url TEXT, note TEXT,
    state INTEGER DEFAULT {QUEUED}, deaths INTEGER DEFAULT 0, worker TEXT
);
CREATE INDEX queues ON tasks (host, priority, turn) WHERE state = {QUEUED};
CREATE TABLE hosts (
    name TEXT PRIMARY KEY, ready_at REAL, connections INTEGER, delay REAL, pace BLOB
) WITHOUT ROWID;
CREATE TABLE workers (name TEXT PRIMARY KEY, seen_at REAL, finished INTEGER) WITHOUT ROWID;
CREATE TABLE records (key INTEGER PRIMARY KEY, url TEXT, record BLOB);
CREATE TABLE fingerprints (fingerprint INTEGER PRIMARY KEY, owner INTEGER);
CREATE TABLE counters (name TEXT PRIMARY KEY, value INTEGER) WITHOUT ROWID;
CREATE TABLE entries (map TEXT, name TEXT, value BLOB, PRIMARY KEY (map, name));
PRAGMA user_version = {FORMAT_VERSION};
COMMIT;
"""


class Database:
    def __init__(self, folder: Path, *, read_only: bool) -> None:
        self.path = folder / "frontier.sqlite"
        with ExitStack() as resources, self.explaining_errors():
            if not read_only:
                self._lock(folder, resources)
            self.sql = self._connect(read_only)
            resources.callback(self.sql.close)
            self._prepare(read_only)
            self._resources = resources.pop_all()

    def close(self) -> None:
        self._resources.close()

    @contextmanager
    def transaction(self) -> Iterator[None]:
        with self.explaining_errors(), self.sql:
            self.sql.execute("BEGIN")
            yield

    @contextmanager
    def explaining_errors(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.OperationalError, OSError) as error:
            raise FreshdexError(
                f"Can't use {self.path}: {getattr(error, 'strerror', None) or error}. "
                "Check the free space and the permissions, then run the same command again."
            ) from error
        except sqlite3.DatabaseError as error:
            raise DamagedError(
                f"{self.path} is damaged ({error}). Delete {self.path.parent}: "
                "the next crawl rebuilds it from the corpus."
            ) from error

    @staticmethod
    def _lock(folder: Path, resources: ExitStack) -> None:
        FolderStore(folder.parent).make_root()
        make_folders(folder)
        lock = resources.enter_context(open(folder / "lock", "w", opener=private_opener))  # noqa: SIM115
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise FreshdexError(
                f"Another crawl is running in {folder.parent}. Wait for it, use another "
                "DATA_DIR, or let both share one frontier through REDIS_URL."
            ) from None

    def _connect(self, read_only: bool) -> sqlite3.Connection:
        if read_only and not self.path.exists():
            return _empty_database()
        if not (read_only or self.path.exists()):
            # SQLite gives its journal files the mode of this one.
            os.close(private_opener(self.path, os.O_CREAT))
        address = f"{self.path.absolute().as_uri()}?mode={'rw' if read_only else 'rwc'}"
        return sqlite3.connect(address, uri=True, isolation_level=None, check_same_thread=False)

    def _prepare(self, read_only: bool) -> None:
        (version,) = self.sql.execute("PRAGMA user_version").fetchone()
        refuse_newer(str(self.path), version, FORMAT_VERSION)
        if read_only:
            if not version:  # a crawl is just making it
                self.sql.close()
                self.sql = _empty_database()
            self.sql.execute("PRAGMA query_only = ON")
            return
        # A power cut may then undo the last steps, but only whole ones: that costs refetches.
        self.sql.execute("PRAGMA journal_mode = WAL")
        self.sql.execute("PRAGMA synchronous = NORMAL")
        self.sql.execute("PRAGMA cache_size = -32768")
        self.sql.execute("PRAGMA wal_autocheckpoint = 8192")
        if not version:
            self.sql.executescript(_TABLES)


def _empty_database() -> sqlite3.Connection:
    sql = sqlite3.connect(":memory:", isolation_level=None, check_same_thread=False)
    sql.executescript(_TABLES)
    return sql


def signed(number: int) -> int:
    """An unsigned 64-bit number, shifted into the range of SQLite's integers."""
    return number - 2**63


def unsigned(number: int) -> int:
    return number + 2**63
