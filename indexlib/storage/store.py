"""The interface through which all stored files are read and written, and how they are named.

A file is known by a name such as `corpus/pages/x.parquet`. Nearly all are written once and are
*sealed*: the name ends in the checksum of the bytes, so any file can be verified by itself.
"""

import os
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any, NamedTuple

import xxhash

from indexlib.errors import FreshdexError, TooNewError

Part = Any  # anything with the buffer protocol: bytes, a NumPy array, an Arrow buffer
DataFolder = str | os.PathLike[str]

_SEAL_LENGTH = 16


class StorageError(FreshdexError, OSError):
    """The disk or the object store refused an operation."""


class FileReference(NamedTuple):
    """A stored file, and how long it must be."""

    name: str
    length: int


def unique_stem(not_before: int = 0) -> str:
    """The start of a file name that no other writer picks, and that sorts by time.

    The time is now, or `not_before` (in microseconds since 1970) if that is later.
    """
    seconds, nanoseconds = divmod(max(time.time_ns(), not_before * 1000), 10**9)
    moment = time.strftime("%Y%m%dT%H%M%S", time.gmtime(seconds))
    return f"{moment}.{nanoseconds:09d}-{os.urandom(4).hex()}"


def time_in_name(name: str) -> int:
    """The time that `unique_stem` put in a file's name, in microseconds. 0 if it has none."""
    try:
        moment = datetime.strptime(name.rpartition("/")[2][:22], "%Y%m%dT%H%M%S.%f")
    except ValueError:
        return 0
    return (moment - datetime(1970, 1, 1)) // timedelta(microseconds=1)


def checksum(parts: Iterable[Part]) -> str:
    state = xxhash.xxh3_64()
    for part in parts:
        state.update(part)
    return state.hexdigest()


def seal_of(name: str) -> str:
    """The checksum that a sealed file's name promises."""
    return name.rpartition(".")[0][-_SEAL_LENGTH:]


def refuse_newer(where: str, found: int, known: int) -> None:
    """Stop at a format that this release doesn't know."""
    if found > known:
        raise TooNewError(
            f"{where} has format {found}, which is newer than this release reads ({known}). "
            "Upgrade Freshdex to use this data."
        )


class Store(ABC):
    """Where the corpus, the index and the takedowns live. A missing file is FileNotFoundError."""

    is_local: bool

    @abstractmethod
    def describe(self, name: str) -> str:
        """The file's path or URL, for a message."""

    @abstractmethod
    def list(self, folder: str) -> dict[str, int]:
        """The length of each finished file in a folder, by name, in order."""

    @abstractmethod
    def stream(self, name: str) -> Iterator[bytes]:
        """The file's bytes, a piece at a time."""

    @abstractmethod
    def open(self, name: str) -> Any:
        """The file as a seekable Arrow stream."""

    @abstractmethod
    def local_path(self, file: FileReference) -> Path:
        """A path on this machine that has the file's bytes."""

    @abstractmethod
    def drop_copies(self, folder: str) -> None:
        """Delete the copies that `local_path` made of files that have since left the folder."""

    @abstractmethod
    def write(self, name: str, parts: Sequence[Part]) -> None:
        """Create or replace a file, atomically and durably."""

    @abstractmethod
    def delete(self, name: str) -> None:
        """Delete a file, if it is there."""

    @abstractmethod
    def hold(self, name: str) -> Callable[[], None]:
        """Keep `delete_unless_held` from a file, until the returned function is called."""

    @abstractmethod
    def delete_unless_held(self, name: str) -> bool:
        """Delete a file that no reader holds, and say whether it is gone."""

    @abstractmethod
    def lock(self, name: str) -> AbstractContextManager[Callable[[], bool]]:
        """Take turns with other processes, where the store can enforce that.

        Gives a function that says whether this process is the only one inside just now.
        """

    @abstractmethod
    def sweep(self, folder: str, older_than: float) -> None:
        """Delete what crashed writers left unfinished more than so many seconds ago."""

    def read(self, name: str) -> bytes:
        return b"".join(self.stream(name))

    def write_sealed(self, stem: str, suffix: str, parts: Sequence[Part]) -> FileReference:
        """Write `STEM-CHECKSUM.SUFFIX`."""
        name = f"{stem}-{checksum(parts)}.{suffix}"
        self.write(name, parts)
        return FileReference(name, sum(memoryview(part).nbytes for part in parts))

    def is_intact(self, name: str) -> bool:
        """Whether a sealed file still has the bytes that it was written with."""
        return checksum(self.stream(name)) == seal_of(name)
