"""Where the corpus's chunks are. Light enough to import before knowing there is work to do."""

from indexlib.errors import DamagedError
from indexlib.storage.store import Store

PAGES_FOLDER = "corpus/pages"
FETCHES_FOLDER = "corpus/fetches"
KEYS_FOLDER = "corpus/keys"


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
