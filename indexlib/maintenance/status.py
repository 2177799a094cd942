"""The state of the corpus, the index and the takedowns, in figures."""

from typing import Any, NamedTuple

from indexlib.corpus.chunks import read_chunks
from indexlib.corpus.folders import (
    FETCHES_FOLDER,
    DamagedChunkError,
    list_chunks,
    retry_if_compacted,
)
from indexlib.corpus.latest import find_winners
from indexlib.errors import DamagedError, NoIndexError
from indexlib.ranking.weights import Weights
from indexlib.search.factory import open_index
from indexlib.storage import open_store
from indexlib.storage.store import DataFolder, Store
from indexlib.takedowns.following import current_takedowns
from indexlib.takedowns.log import Takedowns
from indexlib.takedowns.matching import taken_down_rows
from indexlib.vectors.progress import EmbeddingStatus, current_embedding_status
from indexlib.versions.history import list_versions
from indexlib.versions.manifest import FILES_FOLDER, read_sources
from indexlib.versions.opening import open_version


class CorpusStatus(NamedTuple):
    documents: int  # pages that are not gone, excluded or taken down
    tombstones: int
    excluded: int  # by freshdex.toml
    taken_down: int
    superseded: int  # records that `compact` would drop
    chunks: int
    bytes: int
    fetch_log_bytes: int


class IndexStatus(NamedTuple):
    version: int
    created_at: str
    documents: int  # that a search could find
    by_source: dict[str, int]
    by_host: dict[str, int]
    masked: int  # replaced or deleted documents that segments still hold
    chunks: int
    shards: int
    versions: int
    bytes: int  # of all versions
    unread_chunks: int  # of the corpus, which this version's build didn't see
    deferred: int  # pages that quick updates have changed since links were last analysed


class FolderStatus(NamedTuple):
    location: str
    corpus: CorpusStatus
    index: IndexStatus | None  # type: ignore[assignment]  # hides tuple.index
    removed: list[str]
    removed_prefixes: list[str]
    removed_copies: dict[str, str]  # each with the page that it copies
    problems: list[str]
    embedding: EmbeddingStatus | None = None

    def to_json(self) -> dict[str, Any]:
        nested = {"corpus": self.corpus._asdict(), "index": self.index and self.index._asdict()}
        return self._asdict() | nested | {"embedding": self.embedding and self.embedding._asdict()}


def read_status(data: DataFolder) -> FolderStatus:
    """Describe a data folder. Damage is listed in `problems`, and is not raised."""
    store = open_store(data)
    problems: list[str] = []
    takedowns = current_takedowns(store)
    corpus = _corpus_status(store, takedowns, problems)
    index = None
    try:
        index = _index_status(data, store)
    except NoIndexError:
        pass
    except DamagedError as damage:
        problems.append(str(damage))
    pages = sorted(rule.target for rule in takedowns.rules if not rule.is_prefix)
    prefixes = sorted({rule.target for rule in takedowns.rules if rule.is_prefix})
    return FolderStatus(
        store.describe(""),
        corpus,
        index,
        pages,
        prefixes,
        takedowns.copies(),
        problems,
        current_embedding_status(store),
    )


@retry_if_compacted
def _corpus_status(store: Store, takedowns: Takedowns, problems: list[str]) -> CorpusStatus:
    chunks = list_chunks(store)
    damage: list[DamagedChunkError] = []
    winners = find_winners(store, chunks, damage.append)
    excluded = taken_down = 0
    for each in winners:
        if takedowns or each.deleted.any():
            columns = ["excluded", *(["id", "url"] if takedowns else [])]
            for _, table in read_chunks(store, [each.name], columns, damage.append):
                excluded += int(table["excluded"].is_valid().to_numpy()[each.rows].sum())
                if takedowns:
                    is_hidden = taken_down_rows(table, takedowns.hidden)[each.rows]
                    taken_down += int((is_hidden & ~each.deleted).sum())
    problems += map(str, damage)
    pages = sum(len(chunk.rows) for chunk in winners)
    deleted = sum(int(chunk.deleted.sum()) for chunk in winners)
    return CorpusStatus(
        documents=pages - deleted - taken_down,
        tombstones=deleted - excluded,
        excluded=excluded,
        taken_down=taken_down,
        superseded=sum(chunk.total for chunk in winners) - pages,
        chunks=len(chunks),
        bytes=sum(chunks.values()),
        fetch_log_bytes=sum(store.list(FETCHES_FOLDER).values()),
    )


def _index_status(data: DataFolder, store: Store) -> IndexStatus:
    with open_version(store) as version:
        manifest = version.manifest
        sources = read_sources(store, manifest)
        with open_index(data, manifest.version, weights=Weights()) as index:
            counts = index.count_pages()
    return IndexStatus(
        version=manifest.version,
        created_at=manifest.created_at,
        documents=counts.total,
        by_source=counts.by_source,
        by_host=counts.by_host,
        masked=sum(segment.documents - segment.live for segment in manifest.segments),
        chunks=len(manifest.segments),
        shards=manifest.layout.shards,
        versions=len(list_versions(store)),
        bytes=sum(store.list(FILES_FOLDER).values()),
        unread_chunks=len(list_chunks(store).keys() - sources.keys()),
        deferred=manifest.deferred,
    )
