"""`restore`: undo a removal."""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator

from indexlib.cli.reporting import add_json_option, report, warn
from indexlib.errors import FreshdexError
from indexlib.maintenance.removal import Restoration, restore
from indexlib.terminal import counted


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("url", metavar="URL", help="as it was given to `remove`, or a copy's")
    parser.add_argument("--prefix", action="store_true", help="it was removed as a prefix")
    add_json_option(parser)


def run(arguments: Namespace) -> int:
    done = restore(arguments.data, arguments.url, arguments.prefix)
    if done.still_hidden_by:
        raise FreshdexError(
            f"{arguments.url} is still hidden, by the prefix {done.still_hidden_by[0]}. "
            "Give that to `freshdex restore --prefix`."
        )
    nothing = f"{arguments.url} was not removed. `freshdex status` lists what is."
    report(arguments, done._asdict(), [*_lines(done)] or [nothing])
    for original in done.still_a_copy_of:
        warn(
            f"{arguments.url} is still hidden, as a copy of {original}. Restore that page, or "
            "restore this one again to show it alone."
        )
    return 0


def _lines(done: Restoration) -> Iterator[str]:
    yield from (f"Restored {target}" for target in done.restored)
    yield from (f"  with its copy {name}" for name in done.copies)
    yield from (f"Still removed: {target}" for target in done.still_removed)
    if done.to_refetch:
        yield f"The next crawl fetches {counted(len(done.to_refetch), 'purged page')}."
