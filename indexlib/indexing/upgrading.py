"""Bringing a corpus of an earlier release up to date, ahead of this release's first build."""

from contextlib import suppress

from indexlib.corpus.chunks import ParquetChunk
from indexlib.corpus.folders import DamagedChunkError, list_chunks
from indexlib.storage.store import Store


def upgrade_corpus(store: Store) -> None:
    """Record the robots rules, such as nosnippet, that release 0.1.0's converters ignored."""
    if any(_has_first_converters(store, name) for name in list_chunks(store)):
        from pipelines.upgrading import record_old_restrictions

        record_old_restrictions(store)


def _has_first_converters(store: Store, name: str) -> bool:
    # The build itself reports damage, and follows a compaction.
    with suppress(DamagedChunkError, FileNotFoundError), ParquetChunk(store, name) as chunk:
        converters = chunk.read(["converter"])["converter"].unique().drop_null().to_pylist()
        return any(converter.endswith("/1") for converter in converters)
    return False
