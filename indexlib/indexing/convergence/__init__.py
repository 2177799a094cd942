"""Convergence: amending the stored pages that disagree with `freshdex.toml`, with no refetch.

An amendment is a copy of a page's row with the next sequence number, so it replaces that row and
loses to any later fetch. An excluded page becomes a tombstone that keeps all of its columns. Every
reader of the corpus then skips it, and a later amendment can bring it back.
"""

from indexlib.corpus.folders import list_chunks, retry_if_compacted
from indexlib.indexing.convergence.checkpoint import (
    Rules,
    read_checkpoint,
    write_checkpoint,
)
from indexlib.sources.current import CurrentConfig
from indexlib.storage.store import Store


@retry_if_compacted
def converge(store: Store, current: CurrentConfig, *, full: bool = False) -> list[str]:
    """Amend the corpus, and return warnings. The caller holds the index lock.

    While the rules stay the same, only new chunks are read, unless `full`.
    """
    chunks = [*list_chunks(store)]
    current.reload()  # after the listing, so that it knows every source that those rows name
    if not current.config.sources and not current.retired:
        return []
    rules, earlier = Rules.of(current, store), read_checkpoint(store)
    if full or earlier.digest != rules.digest():
        earlier = earlier._replace(digest=rules.digest(), chunks=[])
    if {*earlier.chunks}.issuperset(chunks):
        return []
    from indexlib.indexing.convergence.amending import amend_corpus  # imports Arrow

    checkpoint, warnings = amend_corpus(store, rules, chunks, earlier)
    write_checkpoint(store, checkpoint)
    return warnings
