"""The store in an S3 bucket, which has atomic writes but neither renames nor locks.

Holds and locks are small marker objects. They can't keep a second writer out; they keep files
that someone still needs from being deleted. A dead process's marker expires.
"""

import os
import weakref
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any
from urllib.parse import parse_qs, urlsplit

from pyarrow.fs import FileSelector, FileSystem, FileType

from indexlib.errors import DamagedError, UsageError
from indexlib.storage.local import FolderStore
from indexlib.storage.store import (
    DataFolder,
    FileReference,
    Part,
    StorageError,
    Store,
    checksum,
    seal_of,
    unique_stem,
)

MARKER_SECONDS = 24 * 3600
COPIES = "copies"

_MARKERS = "markers"
_READ_SIZE = 16 << 20


class BucketStore(Store):
    """`s3://bucket/prefix`, with Arrow's options, such as `?endpoint_override=HOST&scheme=http`."""

    is_local = False

    def __init__(self, url: str, data: DataFolder) -> None:
        self._url = url
        self._local = FolderStore(data)
        self._files, self._root = _connect(url)
        self._has_bucket = False

    def __reduce__(self) -> tuple[type["BucketStore"], tuple[str, Path]]:
        # A cluster's workers connect for themselves, with their own credentials.
        return BucketStore, (self._url, self._local.root)

    def describe(self, name: str) -> str:
        return f"s3://{self._path(name)}"

    def list(self, folder: str) -> dict[str, int]:
        return dict(sorted((f"{folder}/{i.base_name}", i.size) for i in self._infos(folder)))

    def stream(self, name: str) -> Iterator[bytes]:
        with self._explained("read", name), self._files.open_input_file(self._path(name)) as file:
            while piece := file.read(_READ_SIZE):
                yield piece

    def open(self, name: str) -> Any:
        with self._explained("read", name):
            return self._files.open_input_file(self._path(name))

    def local_path(self, file: FileReference) -> Path:
        name = f"{COPIES}/{file.name.rpartition('/')[2]}"
        with suppress(FileNotFoundError):
            if self._local.is_intact(name):
                return self._local.root / name
        pieces = [*self.stream(file.name)]
        if checksum(pieces) != seal_of(file.name):
            raise DamagedError(f"{self.describe(file.name)} doesn't match its checksum")
        self._local.write(name, pieces)
        return self._local.root / name

    def drop_copies(self, folder: str) -> None:
        copies = self._local.list(COPIES)
        stored = {name.rpartition("/")[2] for name in self.list(folder)}
        for name in copies:
            if name.rpartition("/")[2] not in stored:
                self._local.delete(name)

    def write(self, name: str, parts: Sequence[Part]) -> None:
        # In one call, since closing a stream that was interrupted would publish its first half.
        content = b"".join(parts)
        with (
            self._explained("write", name),
            self._files.open_output_stream(self._path(name), compression=None) as file,
        ):
            file.write(content)

    def delete(self, name: str) -> None:
        with suppress(FileNotFoundError), self._explained("delete", name):
            self._files.delete_file(self._path(name))

    def hold(self, name: str) -> Callable[[], None]:
        marker = _marker_prefix(name) + unique_stem()
        # With read-only credentials a reader goes without; it has its own copies once open.
        with suppress(StorageError):
            self.write(marker, [])

        def release() -> None:
            with suppress(StorageError):
                self.delete(marker)

        return weakref.finalize(self, release)

    def delete_unless_held(self, name: str) -> bool:
        if self._markers(name):
            return False
        self.delete(name)
        return True

    @contextmanager
    def lock(self, name: str) -> Iterator[Callable[[], bool]]:
        marker = _marker_prefix(name) + unique_stem()
        with self._local.lock(name):
            self.write(marker, [])
            try:
                yield lambda: self._markers(name) <= {marker}
            finally:
                self.delete(marker)

    def sweep(self, folder: str, older_than: float) -> None:
        """An upload that didn't finish leaves no object."""

    def _markers(self, name: str) -> set[str]:
        alive = set()
        infos = self._infos(_MARKERS)
        # The bucket's time, since ours may be wrong. Whoever asks holds a lock, and so a marker.
        now = max((info.mtime_ns for info in infos), default=0)
        for info in infos:
            marker = f"{_MARKERS}/{info.base_name}"
            if (now - info.mtime_ns) / 1e9 > MARKER_SECONDS:
                self.delete(marker)
            elif marker.startswith(_marker_prefix(name)):
                alive.add(marker)
        return alive

    def _infos(self, folder: str) -> Sequence[Any]:
        with self._explained("list", folder):
            found = self._files.get_file_info(FileSelector(self._path(folder), True))
            # A bucket that doesn't exist must not pass for an empty one.
            if not found and not self._has_bucket:
                if self._files.get_file_info(self._root.split("/")[0]).type == FileType.NotFound:
                    raise OSError("there is no such bucket")
                self._has_bucket = True
        return [info for info in found if info.is_file]

    def _path(self, name: str) -> str:
        return f"{self._root}/{name}"

    @contextmanager
    def _explained(self, action: str, name: str) -> Iterator[None]:
        try:
            yield
        except FileNotFoundError:
            raise
        except OSError as error:
            raise StorageError(
                f"can't {action} {self.describe(name)}: {error}. Check FRESHDEX_STORE_URL, that "
                "the bucket exists, and the credentials (AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY)."
            ) from error


def _marker_prefix(name: str) -> str:
    return f"{_MARKERS}/{name.replace('/', '_')}@"


def _connect(url: str) -> tuple[Any, str]:
    # The URL may hold a secret, so no message repeats it, nor Arrow's message about it.
    problem = UsageError(
        "FRESHDEX_STORE_URL must look like s3://bucket/prefix, optionally followed by "
        "?endpoint_override=HOST:PORT&scheme=http&region=NAME. Unset it to use the data folder."
    )
    try:
        parts = urlsplit(url)
        if parts.scheme != "s3" or not parts.hostname:
            raise problem
        named_endpoint = {"AWS_ENDPOINT_URL", "AWS_ENDPOINT_URL_S3"} & os.environ.keys()
        if named_endpoint or "endpoint_override" in parse_qs(parts.query):
            # The store isn't Amazon's, so the client has no business with its metadata address.
            os.environ.setdefault("AWS_EC2_METADATA_DISABLED", "true")
        files, root = FileSystem.from_uri(url)
    except ValueError:
        raise problem from None
    return files, root.rstrip("/")
