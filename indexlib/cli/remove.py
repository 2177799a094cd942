"""`remove`: hide a page, or all below a prefix, at once and with their copies."""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator

from indexlib.cli.reporting import add_json_option, report, warn
from indexlib.maintenance.removal import Removal, take_down
from indexlib.terminal import counted


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("url", metavar="URL", help="a page's URL, or an imported id")
    parser.add_argument("--prefix", action="store_true", help="and every page below it")
    add_json_option(parser)


def run(arguments: Namespace) -> int:
    done = take_down(arguments.data, arguments.url, arguments.prefix)
    report(arguments, done._asdict(), _lines(done))
    for warning in done.warnings:
        warn(warning)
    return 0


def _lines(done: Removal) -> Iterator[str]:
    what = "the prefix " if done.prefix else ""
    yield f"Removed {what}{done.removed[0]}: {counted(done.hidden, 'page')} hidden"
    yield from (f"  with its copy {name}" for name in done.copies)
