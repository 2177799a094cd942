"""`compact`: drop superseded records from the corpus, and trim the logs."""

from argparse import ArgumentParser, Namespace

from indexlib.cli.reporting import add_json_option, report, size, warn
from indexlib.maintenance.compaction import compact
from indexlib.terminal import counted


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--purge",
        action="store_true",
        help="also erase removed and excluded pages, and drop the index versions that had them",
    )
    add_json_option(parser)


def run(arguments: Namespace) -> int:
    done = compact(arguments.data, purge=arguments.purge)
    for warning in done.warnings:
        warn(warning)
    erased = (
        f" and erased {counted(done.purged, 'removed or excluded page')}" if arguments.purge else ""
    )
    line = (
        f"Dropped {counted(done.dropped, 'superseded record')}{erased}. The corpus went from "
        f"{counted(done.chunks_before, 'chunk')} ({size(done.bytes_before)}) to "
        f"{done.chunks_after:,} ({size(done.bytes_after)})."
    )
    if done.trimmed_fetches:
        line += f" Trimmed {counted(done.trimmed_fetches, 'old row')} from the fetch log."
    report(arguments, done._asdict(), [line])
    return 0
