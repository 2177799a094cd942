"""The corpus's folders, and listing their chunks. This module doesn't import Arrow."""

from collections.abc import Callable
from contextlib import suppress
from functools import wraps
from typing import ParamSpec, TypeVar

from indexlib.errors import DamagedError
from indexlib.storage.store import Store

PAGES_FOLDER = "corpus/pages"
FETCHES_FOLDER = "corpus/fetches"
KEYS_FOLDER = "corpus/keys"

_P = ParamSpec("_P")
_T = TypeVar("_T")


class DamagedChunkError(DamagedError):
    """One file of the corpus can't be read. The others can."""

    def __init__(self, message: str, name: str) -> None:
        super().__init__(message, name)
        self.name = name

    def __str__(self) -> str:
        return str(self.args[0])


def list_chunks(store: Store, folder: str = PAGES_FOLDER) -> dict[str, int]:
    """The length of each chunk by its name, oldest first."""
    # A listing isn't atomic: beside a compaction it could miss a chunk and its replacement too.
    # It can be trusted once it has everything that the listing before it had.
    earlier = store.list(folder)
    while not earlier.keys() <= (found := store.list(folder)).keys():
        earlier = found
    return {name: length for name, length in found.items() if name.endswith(".parquet")}


def retry_if_compacted(read: Callable[_P, _T]) -> Callable[_P, _T]:
    """Decorate a function that lists chunks and reads them, to run again if one has gone.

    A compaction deletes a chunk only after writing its replacement, which the next listing has.
    """

    @wraps(read)
    def retrying(*arguments: _P.args, **keywords: _P.kwargs) -> _T:
        while True:
            with suppress(FileNotFoundError):
                return read(*arguments, **keywords)

    return retrying
