"""`remove`: hide a page, or all below a prefix, at once."""

from argparse import ArgumentParser, Namespace

from indexlib.cli.reporting import add_json_option, report, warn
from indexlib.corpus.folders import PAGES_FOLDER
from indexlib.files import open_store
from indexlib.versions.removal import take_down


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("url", metavar="URL", help="a page's URL, or an imported id")
    parser.add_argument("--prefix", action="store_true", help="every page whose URL starts so")
    add_json_option(parser)


def run(arguments: Namespace) -> int:
    store = open_store(arguments.data)
    targets = take_down(store, arguments.url, arguments.prefix)
    if not store.list(PAGES_FOLDER):
        warn(f"{store.describe(PAGES_FOLDER)} is empty. Is --data the folder that you meant?")
    what = "everything that starts with " if arguments.prefix else ""
    lines = [f"Removed {what}{target}" for target in targets]
    report(arguments, {"removed": targets, "prefix": arguments.prefix}, lines)
    return 0
