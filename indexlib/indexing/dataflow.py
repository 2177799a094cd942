"""The stages of a build, in order.

    corpus chunks -> catalogue -> duplicates -> links, PageRank, anchor text -> plan -> segments

Each task is a function of its arguments and of files that never change, so it can run anywhere,
and again. The driver sees only names and counts.
"""

import operator
from typing import NamedTuple

import numpy as np

from indexlib.indexing.arrays import NONE, Scores
from indexlib.indexing.catalogue import (
    Catalogue,
    SourceChunk,
    compile_catalogue,
    scan_chunks,
    without_tables,
)
from indexlib.indexing.duplicates import (
    Duplicates,
    Groups,
    find_members,
    group_duplicates,
    join_duplicates,
    number_groups,
    split_candidates,
)
from indexlib.indexing.graph.anchor_text import AnchorTable, join_anchors
from indexlib.indexing.graph.link_analysis import LoadedLinks, analyse_links, load_links
from indexlib.indexing.graph.nodes import Nodes
from indexlib.indexing.graph.prominence import measure_prominence
from indexlib.indexing.job import BuildJob
from indexlib.indexing.runner import BuildTask, Runner, in_batches, shuffle
from indexlib.indexing.segment_plan import PlannedSegment, plan_segments
from indexlib.indexing.segments import write_segment
from indexlib.indexing.side_files import encode_arrays, write_file
from indexlib.storage.store import FileReference, Store
from indexlib.versions.manifest import SegmentEntry, Sources


class Built(NamedTuple):
    """The files of a version, written but not published."""

    segments: tuple[SegmentEntry, ...]
    popularity: FileReference | None
    duplicates: FileReference | None
    ranks: FileReference | None
    graph: tuple[FileReference, ...]
    sources: Sources
    indexed: int
    damage: list[str]


def run_stages(job: BuildJob, runner: Runner) -> Built:
    """Run every stage, and write the new version's files without publishing it."""
    store, base, submit = job.store, job.base, runner.submit
    job.progress("Reading the corpus", 0, 0)
    catalogue, sources, damage = _catalogue(job, runner)
    loaded = None
    if any(source.has_links for source in sources):
        loaded = load_links(job, runner, [source.name for source in sources], catalogue)
    job.progress("Finding duplicates", 0, 0)
    duplicates = _duplicates(store, runner, catalogue, sources, loaded)
    groups = submit(number_groups, catalogue, duplicates)
    aliases = submit(_write_duplicates, store, catalogue, duplicates, base and base.duplicates)
    duplicates_file = aliases.result()

    links = None
    if loaded:
        job.progress("Following links", 0, 0)
        links = analyse_links(job, runner, loaded, catalogue, duplicates)
    scores = submit(_scores, catalogue, groups, links and links.nodes, links and links.ranks)
    anchors = submit(join_anchors, catalogue, duplicates, links.anchors if links else [])

    earlier = base.segments if base else ()
    plan = submit(
        plan_segments, store, catalogue, scores, groups, earlier, job.layout, runner.slots
    )
    segments, indexed = _segments(job, runner, plan, catalogue, scores, groups, anchors)
    ranks = None
    if links:
        ranks = submit(_write_ranks, store, links.nodes, links.ranks, plan, base and base.ranks)
    popularity = None
    if job.popularity:
        popularity = write_file(store, "popularity", [job.popularity], [base and base.popularity])
    return Built(
        segments=segments,
        popularity=popularity,
        duplicates=duplicates_file,
        ranks=ranks.result() if ranks else None,
        graph=links.graph if links else (),
        sources=links.digests if links else {source.name: None for source in sources},
        indexed=indexed,
        damage=damage,
    )


def _catalogue(
    job: BuildJob, runner: Runner
) -> tuple[BuildTask[Catalogue], list[SourceChunk], list[str]]:
    batches = [
        {name: name in job.earlier_sources for name in batch}
        for batch in in_batches(runner, [*job.corpus])
    ]
    scans = [runner.submit(scan_chunks, job.store, batch, job.taken_down) for batch in batches]
    found = [task.result() for task in [runner.submit(without_tables, part) for part in scans]]
    sources = [source for part in found for source in part.sources]
    damage = [message for part in found for message in part.damage]
    return runner.submit(compile_catalogue, scans, job.access), sources, damage


def _duplicates(
    store: Store,
    runner: Runner,
    catalogue: BuildTask[Catalogue],
    sources: list[SourceChunk],
    links: LoadedLinks | None,
) -> BuildTask[Duplicates]:
    numbers = [number for number, source in enumerate(sources) if source.may_have_duplicates]
    splits = [
        runner.submit(split_candidates, store, catalogue, batch, runner.slots)
        for batch in in_batches(runner, numbers)
    ]
    partitions = shuffle(runner, splits) if splits else []
    found = [runner.submit(find_members, store, catalogue, pieces) for pieces in partitions]
    members = [part for part in found if runner.submit(bool, part).result()]
    prominence = None
    if members and links:
        prominence = measure_prominence(store, runner, catalogue, links, members)
    groups = [runner.submit(group_duplicates, catalogue, part, prominence) for part in members]
    return runner.submit(join_duplicates, groups)


def _segments(
    job: BuildJob,
    runner: Runner,
    plan: BuildTask[list[PlannedSegment]],
    catalogue: BuildTask[Catalogue],
    scores: BuildTask[Scores],
    groups: BuildTask[Groups],
    anchors: BuildTask[AnchorTable],
) -> tuple[tuple[SegmentEntry, ...], int]:
    """Write the planned segments. Also gives the number of documents that were encoded."""
    work = runner.submit(_new_documents, plan).result()
    planned = [runner.submit(operator.getitem, plan, number) for number in range(len(work))]
    tasks = [
        runner.submit(write_segment, job.store, catalogue, scores, groups, anchors, segment)
        for segment in planned
    ]
    entries = []
    for number, task in enumerate(tasks):
        job.progress("Indexing", sum(work[:number]), sum(work))
        entries.append(task.result())
    job.progress("Indexing", sum(work), sum(work))
    return tuple(entries), sum(work)


def _new_documents(plan: list[PlannedSegment]) -> list[int]:
    return [0 if segment.kept else len(segment.pages) for segment in plan]


def _scores(
    catalogue: Catalogue, groups: Groups, nodes: Nodes | None, ranks: Scores | None
) -> Scores:
    """Each page's share of the PageRank of all results, or NaN for a page that is no result.

    Each copy has the share of its whole group, which counts once in the sum.
    """
    is_result = catalogue.is_indexable
    scores = np.full(len(is_result), np.nan)
    own = np.ones(is_result.sum())
    if nodes is not None and ranks is not None:
        own = ranks[nodes.of_page[is_result]]
    scores[is_result] = own / own[groups.places[is_result] == 0].sum()
    return scores


def _write_duplicates(
    store: Store, catalogue: Catalogue, duplicates: Duplicates, earlier: FileReference | None
) -> FileReference | None:
    if not len(duplicates.aliases):
        return None
    arrays = {"keys": catalogue.keys[duplicates.aliases], "ids": duplicates.representative_ids}
    return write_file(store, "duplicates", encode_arrays(arrays), [earlier])


def _write_ranks(
    store: Store,
    nodes: Nodes,
    ranks: Scores,
    plan: list[PlannedSegment],
    earlier: FileReference | None,
) -> FileReference:
    documents, first = np.full(nodes.total, NONE, np.int32), 0
    of_document = [np.empty(0, np.int32)]
    for segment in plan:
        own = np.where(segment.live, nodes.of_page[segment.pages], NONE)
        rows = np.flatnonzero(segment.live)
        rows = rows[nodes.pages[own[rows]] == segment.pages[rows]]
        documents[own[rows]] = first + rows
        of_document.append(own)
        first += len(segment.pages)
    arrays = {
        "url_keys": nodes.addresses.url_keys,
        "nodes": nodes.of_page[nodes.addresses.of_url],
        "ranks": ranks,
        "documents": documents,
        "document_nodes": np.concatenate(of_document),
    }
    return write_file(store, "ranks", encode_arrays(arrays), [earlier])
