"""The stages of a build, in order.

    corpus chunks -> catalogue -> duplicates -> links, PageRank, anchor text -> plan -> segments

Each task is a function of its arguments and of files that never change, so it can run anywhere,
and again. Every table of pages or links is divided among the partitions, and the driver sees only
names and counts.
"""

from indexlib.indexing.assembly import Contents, gather_contents, write_segments
from indexlib.indexing.catalogue import Corpus, PageReader, compile_catalogue
from indexlib.indexing.documents import find_documents
from indexlib.indexing.graph.link_analysis import analyse_links
from indexlib.indexing.graph.links import load_links
from indexlib.indexing.groups import find_groups
from indexlib.indexing.job import BuildJob, Built
from indexlib.indexing.partitions import Partitions, Parts
from indexlib.indexing.runner import BuildTask, Runner
from indexlib.indexing.segment_plan import PlannedSegment, plan_segments
from indexlib.indexing.side_files import write_file


def run_stages(job: BuildJob, runner: Runner) -> Built:
    """Run every stage, and write the new version's files without publishing it."""
    partitions = Partitions(runner)
    built, corpus, segments, contents = _analyse(job, partitions)
    partitions.wait(contents)
    tasks = write_segments(partitions, corpus, segments, contents)
    work = [0 if segment.kept else segment.documents for segment in segments]
    entries, done, total = [], 0, sum(work)
    for task, documents in zip(tasks, work, strict=True):
        job.progress("Indexing", done, total)
        entries.append(task.result())
        done += documents
    job.progress("Indexing", total, total)
    return built._replace(segments=tuple(entries), indexed=total)


def _analyse(
    job: BuildJob, partitions: Partitions
) -> tuple[Built, BuildTask[Corpus], list[PlannedSegment], Parts[list[Contents]]]:
    """Write all files but the segments', and give what is needed for those.

    The other tables are freed on return, which leaves their memory to the encoder.
    """
    store, base = job.store, job.base
    job.progress("Reading the corpus", 0, 0)
    reader = PageReader(job.access, job.taken_down)
    catalogue = compile_catalogue(partitions, store, job.corpus, job.earlier_sources, reader)
    summaries = catalogue.summaries
    has_links = any(summary.has_links for summary in summaries)
    loaded = load_links(job, partitions, catalogue) if has_links else None

    job.progress("Finding duplicates", 0, 0)
    groups, group_count, duplicates = find_groups(job, partitions, catalogue, loaded)

    links = None
    if loaded:
        job.progress("Following links", 0, 0)
        links = analyse_links(job, partitions, catalogue, loaded, groups)

    documents = find_documents(partitions, catalogue.pages, groups, links.scores if links else None)
    plan = plan_segments(partitions, store, documents, base.segments if base else (), job.layout)
    anchors = links.anchors if links else None
    contents = gather_contents(partitions, store, documents, plan, anchors)

    popularity = None
    if clicks := job.popularity():
        popularity = write_file(store, "popularity", [clicks], [base and base.popularity])
    names = (name for summary in summaries for name in summary.chunks.values())
    built = Built(
        segments=(),
        popularity=popularity,
        duplicates=duplicates,
        groups=group_count,
        ranks=links.ranks if links else (),
        graph=links.graph if links else (),
        sources=links.digests if links else dict.fromkeys(names),
        indexed=0,
        damage=[message for summary in summaries for message in summary.damage],
    )
    return built, catalogue.corpus, plan.segments, contents
