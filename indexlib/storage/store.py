"""The one owner of stored files: atomic and synced in a folder, or objects in a bucket.

A file is known by a name such as `corpus/pages/x.parquet`. Nearly all are written once and are
*sealed*: the name ends in the checksum of the bytes, so any file can be verified by itself.
"""

import fcntl
import os
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any, NamedTuple

import xxhash

from indexlib.errors import DamagedError, FreshdexError, TooNewError

Part = Any  # anything with the buffer protocol: bytes, a NumPy array, an Arrow buffer
DataFolder = str | os.PathLike[str]

_UNFINISHED = ".unfinished"
_SEAL_LENGTH = 16
_READ_SIZE = 1 << 20


class StorageError(FreshdexError, OSError):
    """The disk or the object store refused an operation."""


class FileReference(NamedTuple):
    """A stored file, and how long it must be."""

    name: str
    length: int


def default_data_folder() -> str:
    """That of a command or a crawl which names none."""
    return os.environ.get("FRESHDEX_DATA") or "data"


class Disk:
    """Every call that changes the local disk. Fault tests put their own in place of `disk`."""

    def write(self, path: Path, parts: Iterable[Part]) -> None:
        with path.open("wb") as file:
            file.writelines(parts)

    def sync(self, path: Path) -> None:
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)

    def make_folder(self, path: Path) -> None:
        path.mkdir(exist_ok=True)

    def rename(self, source: Path, target: Path) -> None:
        source.replace(target)

    def delete(self, path: Path) -> None:
        path.unlink(missing_ok=True)


disk = Disk()


def write_atomically(path: Path, parts: Iterable[Part]) -> None:
    """Replace a local file, durably. Readers and crashes see all of the old or all of the new."""
    draft = path.with_name(f".{os.urandom(8).hex()}{_UNFINISHED}")
    try:
        _make_folders(path.parent)
        try:
            disk.write(draft, parts)
            disk.sync(draft)
            disk.rename(draft, path)
        except BaseException:
            with suppress(OSError):
                disk.delete(draft)
            raise
        disk.sync(path.parent)
    except OSError as error:
        raise _refusal("write", path, error) from error


def _make_folders(path: Path) -> None:
    if not path.is_dir():
        _make_folders(path.parent)
        disk.make_folder(path)
        disk.sync(path.parent)


def _refusal(action: str, path: Path, error: OSError) -> StorageError:
    return StorageError(
        f"can't {action} {path}: {error.strerror or error}. Check that the disk has room and "
        "that the folder is yours to write, then run the command again."
    )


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


class FolderStore(Store):
    """The data folder on a local or shared disk."""

    is_local = True

    def __init__(self, root: DataFolder) -> None:
        self.root = Path(root).absolute()

    def describe(self, name: str) -> str:
        return str(self.root / name)

    def list(self, folder: str) -> dict[str, int]:
        lengths = {}
        with (
            suppress(FileNotFoundError, NotADirectoryError),
            os.scandir(self.root / folder) as entries,
        ):
            for entry in entries:
                with suppress(FileNotFoundError):
                    if not entry.name.startswith(".") and entry.is_file():
                        lengths[f"{folder}/{entry.name}"] = entry.stat().st_size
        return dict(sorted(lengths.items()))

    def stream(self, name: str) -> Iterator[bytes]:
        with (self.root / name).open("rb", buffering=0) as file:
            while piece := file.read(_READ_SIZE):
                yield piece

    def read(self, name: str) -> bytes:
        return (self.root / name).read_bytes()

    def open(self, name: str) -> Any:
        import pyarrow as pa

        return pa.OSFile(str(self.root / name))

    def local_path(self, file: FileReference) -> Path:
        path = self.root / file.name
        if (length := path.stat().st_size) != file.length:
            raise DamagedError(f"{path} has {length} bytes instead of {file.length}")
        return path

    def drop_copies(self, folder: str) -> None:
        """Local files are read where they are."""

    def write(self, name: str, parts: Sequence[Part]) -> None:
        write_atomically(self.root / name, parts)

    def delete(self, name: str) -> None:
        path = self.root / name
        try:
            disk.delete(path)
            disk.sync(path.parent)
        except OSError as error:
            raise _refusal("delete", path, error) from error

    def hold(self, name: str) -> Callable[[], None]:
        # The kernel drops the lock when its process dies, so no hold outlives its reader.
        file = (self.root / name).open("rb", buffering=0)
        fcntl.flock(file, fcntl.LOCK_SH)
        if os.fstat(file.fileno()).st_nlink == 0:
            file.close()
            raise FileNotFoundError(self.describe(name))
        return file.close

    def delete_unless_held(self, name: str) -> bool:
        with suppress(FileNotFoundError), (self.root / name).open("r+b") as file:
            try:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                return False
            self.delete(name)
        return True

    @contextmanager
    def lock(self, name: str) -> Iterator[Callable[[], bool]]:
        path = self.root / f".{name}.lock"
        try:
            _make_folders(self.root)
            file = path.open("ab")
        except OSError as error:
            raise _refusal("write", path, error) from error
        with file:
            fcntl.flock(file, fcntl.LOCK_EX)
            yield lambda: True

    def sweep(self, folder: str, older_than: float) -> None:
        for path in (self.root / folder).glob(f".*{_UNFINISHED}"):
            with suppress(FileNotFoundError):
                if time.time() - path.stat().st_mtime >= older_than:
                    self.delete(f"{folder}/{path.name}")


def open_store(data: DataFolder | Store) -> Store:
    """The store of a data folder: the folder itself, unless FRESHDEX_STORE_URL names a bucket."""
    if isinstance(data, Store):
        return data
    if url := os.environ.get("FRESHDEX_STORE_URL", "").strip():
        from indexlib.storage.s3 import BucketStore

        return BucketStore(url, data)
    return FolderStore(data)
