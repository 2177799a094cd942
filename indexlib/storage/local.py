"""The store in a folder. Every write is atomic, and is synced to the disk."""

import fcntl
import os
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from indexlib.errors import DamagedError
from indexlib.storage.modes import close_to_others, folder_mode, private_opener
from indexlib.storage.store import DataFolder, FileReference, Part, StorageError, Store

_UNFINISHED = ".unfinished"
_READ_SIZE = 1 << 20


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
            os.scandir(f"{self.root}/{folder}") as entries,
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
        self.make_root()
        write_atomically(self.root / name, parts)

    def make_root(self) -> None:
        """Make the data folder, or close an existing one to other users. Call it before writing."""
        try:
            if self.root.is_dir():
                close_to_others(self.root)
            else:
                make_folders(self.root)
                with suppress(PermissionError):  # some mounted file systems have no modes
                    self.root.chmod(0o700)
        except OSError as error:
            raise _storage_error("write", self.root, error) from error

    def delete(self, name: str) -> None:
        path = self.root / name
        try:
            disk.delete(path)
            disk.sync(path.parent)
        except OSError as error:
            raise _storage_error("delete", path, error) from error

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
        self.make_root()
        try:
            file = open(path, "ab", opener=private_opener)  # noqa: SIM115
        except OSError as error:
            raise _storage_error("write", path, error) from error
        with file:
            fcntl.flock(file, fcntl.LOCK_EX)
            yield lambda: True

    def sweep(self, folder: str, older_than: float) -> None:
        for path in (self.root / folder).glob(f".*{_UNFINISHED}"):
            with suppress(FileNotFoundError):
                if time.time() - path.stat().st_mtime >= older_than:
                    self.delete(f"{folder}/{path.name}")


class Disk:
    """Every call that changes the local disk. Fault tests put their own in place of `disk`."""

    def write(self, path: Path, parts: Iterable[Part]) -> None:
        with open(path, "wb", opener=private_opener) as file:
            file.writelines(parts)

    def sync(self, path: Path) -> None:
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)

    def make_folder(self, path: Path) -> None:
        path.mkdir(folder_mode(path), exist_ok=True)

    def rename(self, source: Path, target: Path) -> None:
        source.replace(target)

    def delete(self, path: Path) -> None:
        path.unlink(missing_ok=True)


disk = Disk()


def write_atomically(path: Path, parts: Iterable[Part]) -> None:
    """Replace a local file, durably. Readers and crashes see all of the old or all of the new."""
    draft = path.with_name(f".{os.urandom(8).hex()}{_UNFINISHED}")
    try:
        make_folders(path.parent)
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
        raise _storage_error("write", path, error) from error


def make_folders(path: Path) -> None:
    """Make a folder and those above it, durably, and closed to other users."""
    if not path.is_dir():
        make_folders(path.parent)
        disk.make_folder(path)
        disk.sync(path.parent)


def _storage_error(action: str, path: Path, error: OSError) -> StorageError:
    return StorageError(
        f"can't {action} {path}: {error.strerror or error}. Check that the disk has room and "
        "that the folder is yours to write, then run the command again."
    )
