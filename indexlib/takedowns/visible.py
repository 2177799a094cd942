"""The corpus as its readers see it: the live documents, without those that are taken down."""

from collections.abc import Iterator, Sequence

import pyarrow as pa

from indexlib.corpus.latest import OnDamage
from indexlib.corpus.reader import empty_table, scan_latest, warn_of_damage
from indexlib.corpus.schema import PAGES
from indexlib.storage import open_store
from indexlib.storage.store import DataFolder, Store
from indexlib.takedowns.following import current_takedowns
from indexlib.takedowns.log import Takedowns
from indexlib.takedowns.matching import taken_down_rows


def read_corpus(
    data: DataFolder | Store = "data",
    columns: Sequence[str] | None = None,
    *,
    on_damage: OnDamage = warn_of_damage,
) -> pa.Table:
    """The live documents as one Arrow table: each page's latest record, unless it is a
    tombstone or the page is taken down. Name the `columns` to leave the raw bytes on disk."""
    tables = [*scan_corpus(data, columns, on_damage=on_damage)]
    return pa.concat_tables(tables) if tables else empty_table(PAGES, columns)


def scan_corpus(
    data: DataFolder | Store,
    columns: Sequence[str] | None = None,
    *,
    tombstones: bool = False,
    taken_down: bool = False,
    since: int = 0,
    on_damage: OnDamage = warn_of_damage,
) -> Iterator[pa.Table]:
    """The rows of `read_corpus` a chunk at a time, optionally with those that it leaves out.

    `since` leaves out the rows with a lower sequence.
    """
    store = open_store(data)
    wanted = empty_table(PAGES, columns).column_names
    if taken_down or not Takedowns(store):
        yield from scan_latest(store, wanted, tombstones, since, on_damage)
        return
    hidden = None
    for table in scan_latest(store, sorted({*wanted, "id", "url"}), tombstones, since, on_damage):
        # Only once the chunks are listed, since a crawl may be storing copies.
        hidden = hidden or current_takedowns(store).hidden
        yield table.filter(~taken_down_rows(table, hidden)).select(wanted)
