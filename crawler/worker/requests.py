"""Lets another process ask the running crawl, or else the next one, to revisit a source at once.

A request is an empty file in the store. Any worker that uses the store takes it, and queues the
pages in its frontier, so the caller needs to know nothing about Redis.
"""

from collections.abc import Iterable

from indexlib.errors import UsageError
from indexlib.sources.current import CurrentConfig
from indexlib.storage import open_store
from indexlib.storage.store import DataFolder, Store

FOLDER = "refreshes"


def request_refresh(data: DataFolder, source: str) -> None:
    """Ask for a revisit of all of a source's pages. Raises UsageError if it can't be crawled."""
    if not any(each.name == source and each.seeds for each in CurrentConfig(data).config.sources):
        raise UsageError(f"there is no source named {source} that has seeds to crawl.")
    open_store(data).write(f"{FOLDER}/{source}", [b""])


def requested_refreshes(store: Store) -> set[str]:
    """The names of the sources whose requests no crawl has taken yet."""
    return {name.removeprefix(f"{FOLDER}/") for name in store.list(FOLDER)}


def clear_requests(store: Store, sources: Iterable[str]) -> None:
    for source in sources:
        store.delete(f"{FOLDER}/{source}")
