"""Where files are kept. `store.py` is the interface, which `local.py` and `s3.py` implement."""

import os

from indexlib.storage.local import FolderStore
from indexlib.storage.store import DataFolder, Store

__all__ = ["DataFolder", "FolderStore", "Store", "default_data_folder", "open_store"]


def default_data_folder() -> str:
    """The data folder of a command or a crawl that names none."""
    return os.environ.get("FRESHDEX_DATA") or "data"


def open_store(data: DataFolder | Store) -> Store:
    """Return the data folder's store: the folder itself, or the bucket in FRESHDEX_STORE_URL."""
    if isinstance(data, Store):
        return data
    if url := os.environ.get("FRESHDEX_STORE_URL", "").strip():
        from indexlib.storage.s3 import BucketStore  # imports Arrow

        return BucketStore(url, data)
    return FolderStore(data)
