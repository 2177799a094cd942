"""`status`: the state of the corpus and the index."""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator

from indexlib.cli.reporting import add_json_option, report, size, warn
from indexlib.maintenance.status import FolderStatus, read_status
from indexlib.terminal import counted
from indexlib.vectors.progress import EmbeddingStatus

_TAKEDOWNS_SHOWN = 10
_COUNTS_SHOWN = 10


def configure(parser: ArgumentParser) -> None:
    add_json_option(parser)


def run(arguments: Namespace) -> int:
    status = read_status(arguments.data)
    for problem in status.problems:
        warn(problem)
    report(arguments, status.to_json(), _lines(status))
    return 0


def _counts(heading: str, pages: dict[str, int]) -> Iterator[str]:
    width = len(f"{max(pages.values(), default=0):,}")
    for at, (name, count) in enumerate([*pages.items()][:_COUNTS_SHOWN]):
        yield f"{'' if at else heading:11}{count:{width},}  {name}"
    if len(pages) > _COUNTS_SHOWN:
        yield "           ... (--json lists all)"


def _embedding_lines(status: EmbeddingStatus) -> Iterator[str]:
    if status.model is None:
        yield 'Vectors    none: `freshdex embed` makes them, unless the model is "none"'
    else:
        passages = counted(status.passages, "passage")
        yield f"Vectors    {passages}, {size(status.bytes)}, by {status.model}"
        if status.pending:
            done = f"{status.pages:,} of {counted(status.pages + status.pending, 'page')} done"
            yield f"           {done}: `freshdex embed` or `up` does the rest"
    if status.problem:
        yield f"           stopped: {status.problem}"


def _lines(status: FolderStatus) -> Iterator[str]:
    corpus, index = status.corpus, status.index
    yield f"Data       {status.location}"
    if corpus.chunks:
        yield (
            f"Corpus     {counted(corpus.documents, 'document')}, "
            f"{counted(corpus.tombstones, 'tombstone')}, {corpus.superseded:,} superseded; "
            f"{counted(corpus.chunks, 'chunk')}, {size(corpus.bytes)}"
        )
        if corpus.excluded or corpus.taken_down:
            yield (
                f"           also stored: {corpus.excluded:,} excluded by the sources, "
                f"{corpus.taken_down:,} taken down"
            )
    else:
        yield "Corpus     empty: run `freshdex crawl URL` or `freshdex import FILE`"
    if index:
        yield (
            f"Index      version {index.version} of {index.created_at}: "
            f"{counted(index.documents, 'document')} in {counted(index.chunks, 'segment')} and "
            f"{counted(index.shards, 'shard')}"
        )
        yield f"           {counted(index.versions, 'version')} kept, {size(index.bytes)}"
        if index.unread_chunks:
            unread = counted(index.unread_chunks, "corpus chunk")
            yield f"           {unread} not read yet: run `freshdex build`"
        if index.deferred:
            changed = counted(index.deferred, "change")
            yield f"           PageRank lags by {changed}: `up` or `freshdex build` catches up"
        if status.embedding:
            yield from _embedding_lines(status.embedding)
        yield from _counts("Sources", index.by_source)
        yield from _counts("Hosts", index.by_host)
    else:
        yield "Index      none: run `freshdex build`"
    removed = [*(f"{prefix}*" for prefix in status.removed_prefixes), *status.removed]
    yield f"Takedowns  {len(removed) or 'none'}"
    removed += [f"{name}, a copy of {page}" for name, page in status.removed_copies.items()]
    yield from (f"           {target}" for target in removed[:_TAKEDOWNS_SHOWN])
    if len(removed) > _TAKEDOWNS_SHOWN:
        yield "           ... (--json lists all)"
