"""`remove`: hide a page, or all below a prefix, at once."""

from argparse import ArgumentParser, Namespace

from indexlib.cli.reporting import add_json_option, report, warn
from indexlib.files import open_store
from indexlib.upkeep.removal import surprises, take_down


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("url", metavar="URL", help="a page's URL, or an imported id")
    parser.add_argument("--prefix", action="store_true", help="every page whose URL starts so")
    add_json_option(parser)


def run(arguments: Namespace) -> int:
    store = open_store(arguments.data)
    targets = take_down(store, arguments.url, arguments.prefix)
    what = "everything that starts with " if arguments.prefix else ""
    lines = [f"Removed {what}{target}" for target in targets]
    warnings = surprises(store, targets, arguments.prefix)
    report(arguments, {"removed": targets, "prefix": arguments.prefix, "warnings": warnings}, lines)
    for warning in warnings:
        warn(warning)
    return 0
