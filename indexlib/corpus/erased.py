"""The URLs of excluded pages that a purge has erased.

The frontier still counts them as fetched. So once the rules let one in again, the crawler takes it
off this list and fetches it afresh.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import NamedTuple

from indexlib.errors import DamagedError
from indexlib.storage.sealed_json import read_json, write_json
from indexlib.storage.store import Store, unique_stem

FOLDER = "corpus/erased"
FORMAT_VERSION = 1


class ErasedPage(NamedTuple):
    url: str
    depth: int
    seed: str | None


def note_erased(store: Store, pages: Sequence[ErasedPage]) -> None:
    if pages:
        write_json(store, f"{FOLDER}/{unique_stem()}", FORMAT_VERSION, {"pages": pages})


def hand_over(
    store: Store, is_wanted: Callable[[ErasedPage], bool], fetch: Callable[[list[ErasedPage]], None]
) -> None:
    """Give the wanted pages to `fetch`, and then take them off the list."""
    for name in store.list(FOLDER):
        with suppress(FileNotFoundError, DamagedError):  # another worker may have taken it
            pages = [
                ErasedPage(*each) for each in read_json(store, name, FORMAT_VERSION, "")["pages"]
            ]
            if wanted := {page for page in pages if is_wanted(page)}:
                fetch([page for page in pages if page in wanted])
                note_erased(store, [page for page in pages if page not in wanted])
                store.delete(name)
