"""Finding a version, and keeping it for as long as it is read."""

from pathlib import Path
from typing import Self

from indexlib.errors import DamagedError, NoIndexError
from indexlib.storage import open_store
from indexlib.storage.store import DataFolder, FileReference, Store
from indexlib.versions.manifest import FILES_FOLDER, REMEDY, list_manifests, read_manifest

POINTER = "index/current"


def current_name(store: Store) -> str | None:
    """The name of the current version's manifest, or None before the first build.

    This reads one tiny file, so it is the way to ask whether there is a new version.
    """
    try:
        return store.read(POINTER).decode(errors="replace")
    except FileNotFoundError:
        return None


def find_manifest(store: Store, version: int | None = None) -> str:
    """The name of a version's manifest; by default the current one's."""
    while True:
        current = current_name(store)
        versions = list_manifests(store)
        if current in versions or current == current_name(store):
            break
    if version is not None and versions:
        # Two builds at once in a bucket can take the same number. The current one counts.
        names = [name for name, number in versions.items() if number == version]
        if not names:
            kept = ", ".join(map(str, sorted(set(versions.values()))))
            raise NoIndexError(f"there is no index version {version}. These are kept: {kept}.")
        return current if current in names else names[-1]
    if current is None:
        raise NoIndexError(
            f"there is no index in {store.describe('index')} yet. Run `freshdex build` after a "
            "crawl or an import, or name another data folder with --data."
        )
    if current not in versions:
        raise DamagedError(f"{store.describe(POINTER)} names no index version. {REMEDY}")
    return current


class Version:
    """An open version. Retention leaves its files alone until it is closed."""

    def __init__(self, store: Store, name: str) -> None:
        self.store = store
        self.name = name
        self._release = store.hold(name)
        try:
            self.manifest = read_manifest(store, name)
        except BaseException:
            self.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def path(self, file: FileReference) -> Path:
        """A local path to one of the version's files, whose length has been checked.

        A file in a bucket is copied and verified when first asked for.
        """
        try:
            return self.store.local_path(file)
        except FileNotFoundError as error:
            raise DamagedError(f"{self.store.describe(file.name)} is missing. {REMEDY}") from error
        except DamagedError as error:
            raise DamagedError(f"{error}. {REMEDY}") from error

    def close(self) -> None:
        self._release()


def open_version(data: DataFolder | Store, version: int | str | None = None) -> Version:
    """Open the current version, or one given by its number or by its manifest's name."""
    store = open_store(data)
    store.drop_copies(FILES_FOLDER)
    while True:
        name = version if isinstance(version, str) else find_manifest(store, version)
        try:
            return Version(store, name)
        except FileNotFoundError:
            if isinstance(version, str):
                raise NoIndexError(f"{store.describe(name)} is no longer kept.") from None
