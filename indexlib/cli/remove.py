"""`remove`: hide a page, or all below a prefix, at once."""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator

from indexlib.cli.reporting import add_json_option, report, warn
from indexlib.corpus.folders import PAGES_FOLDER
from indexlib.errors import FreshdexError
from indexlib.files import Store, open_store
from indexlib.upkeep.removal import take_down


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("url", metavar="URL", help="a page's URL, or an imported id")
    parser.add_argument("--prefix", action="store_true", help="every page whose URL starts so")
    add_json_option(parser)


def run(arguments: Namespace) -> int:
    store = open_store(arguments.data)
    targets = take_down(store, arguments.url, arguments.prefix)
    what = "everything that starts with " if arguments.prefix else ""
    lines = [f"Removed {what}{target}" for target in targets]
    report(arguments, {"removed": targets, "prefix": arguments.prefix}, lines)
    if not store.list(PAGES_FOLDER):
        warn(f"{store.describe(PAGES_FOLDER)} is empty. Is --data the folder that you meant?")
    elif not arguments.prefix:
        try:
            for surprise in _surprises(store, targets):
                warn(surprise)
        except FreshdexError as error:
            warn(error)
    return 0


def _surprises(store: Store, targets: list[str]) -> Iterator[str]:
    """Reasons why the page that the user has in mind may still be in the results."""
    # Arrow is imported only now, when the takedown already holds.
    from indexlib.corpus.reader import latest_record
    from indexlib.indexing.ranks import load_ranks

    records = [
        latest_record(store, t, ["redirect_to"], or_url=True, on_damage=warn) for t in targets
    ]
    if not any(records):
        yield "no such page is stored. It stays hidden if it is crawled or imported later."
    ranks = load_ranks(store)
    for target, record in zip(targets, records, strict=True):
        if record and record["redirect_to"]:
            yield f"{target} redirects to {record['redirect_to']}, which is removed by its own URL."
        elif ranks and (shown := ranks.representative(target)):
            yield f"{target} is a copy of {shown}, which is removed by its own URL."
