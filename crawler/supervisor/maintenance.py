"""The child process for one build or one compaction. Its arguments are the job and the folder."""

import sys
from contextlib import suppress

from crawler.supervisor.channel import report
from indexlib.errors import FreshdexError


def _build(data: str) -> None:
    from indexlib.indexing.process import dedicate_process

    dedicate_process()  # before NumPy is imported
    from indexlib.indexing.build import EmptyCorpusError, build

    # Early in a crawl the corpus may hold only redirects, which is no failure.
    with suppress(EmptyCorpusError):
        report.warnings = build(data).warnings


def _compact(data: str) -> None:
    from indexlib.maintenance.compaction import compact

    report.warnings = compact(data).warnings


JOBS = {"build": _build, "compact": _compact}

if __name__ == "__main__":
    job, folder = sys.argv[1:]
    try:
        JOBS[job](folder)
    except (FreshdexError, OSError) as error:
        report.error = str(error)
        sys.exit(1)
