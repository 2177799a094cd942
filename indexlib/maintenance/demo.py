"""Where the demo keeps its crawl of the manual, and clearing that of 0.1.0 out of a data folder."""

import re
import shutil
from pathlib import Path

from indexlib.corpus.chunks import ParquetChunk
from indexlib.corpus.folders import (
    FETCHES_FOLDER,
    KEYS_FOLDER,
    PAGES_FOLDER,
    DamagedChunkError,
    list_chunks,
)
from indexlib.storage import open_store
from indexlib.storage.store import DataFolder, Store
from indexlib.versions.history import INDEX_LOCK
from indexlib.versions.manifest import FILES_FOLDER, MANIFESTS_FOLDER
from indexlib.versions.opening import POINTER

DEMO_FOLDER = "freshdex-demo"  # inside the data folder
MANUAL_PATH = "/freshdex-manual/"

# The demo was served at the address that `up` listened on, which no public name stands for.
_DEMO_URL = re.compile(rf"http://(?:localhost|[\d.]+|\[[\da-f:]+\])(?::\d+)?(?:/.*)?{MANUAL_PATH}")


def discard_old_demo(data: DataFolder) -> None:
    """Delete the corpus, index and frontier if they hold nothing but the demo of release 0.1.0.

    That release crawled its manual into the data folder itself. Call this before adding pages.
    """
    store = open_store(data)
    if not _is_old_demo(store):
        return
    with store.lock(INDEX_LOCK):
        if not _is_old_demo(store):  # another worker was quicker
            return
        if (frontier := Path(data, "frontier")).is_dir():
            shutil.rmtree(frontier)
        # The pages go last, so that the next call finishes the job after a crash.
        folders = (MANIFESTS_FOLDER, FILES_FOLDER, KEYS_FOLDER, FETCHES_FOLDER, PAGES_FOLDER)
        pointer = store.list("index").keys() & {POINTER}
        for name in [*pointer, *(name for folder in folders for name in store.list(folder))]:
            store.delete(name)


def _is_old_demo(store: Store) -> bool:
    try:
        names = list_chunks(store)
        return bool(names) and all(_is_of_old_demo(store, name) for name in reversed(names))
    except (DamagedChunkError, OSError):
        return False  # the crawl or the import explains what is wrong with the folder


def _is_of_old_demo(store: Store, name: str) -> bool:
    with ParquetChunk(store, name) as chunk:
        return chunk.notes["format"] == 1 and all(
            map(_DEMO_URL.match, chunk.read(["id"])["id"].to_pylist())
        )
