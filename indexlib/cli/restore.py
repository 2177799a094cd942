"""`restore`: undo a removal."""

from argparse import ArgumentParser, Namespace

from indexlib.cli.reporting import add_json_option, report
from indexlib.errors import FreshdexError
from indexlib.terminal import counted
from indexlib.upkeep.removal import restore


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("url", metavar="URL", help="as it was given to `remove`")
    parser.add_argument("--prefix", action="store_true", help="every removal that starts so")
    add_json_option(parser)


def run(arguments: Namespace) -> int:
    done = restore(arguments.data, arguments.url, arguments.prefix)
    if done.still_hidden_by:
        raise FreshdexError(
            f"{arguments.url} is still hidden, by the prefix {done.still_hidden_by[0]}. "
            "Give that to `freshdex restore --prefix`."
        )
    lines = [f"Restored {target}" for target in done.restored]
    if done.to_refetch:
        lines.append(f"The next crawl fetches {counted(len(done.to_refetch), 'purged page')}.")
    nothing = f"{arguments.url} was not removed. `freshdex status` lists what is."
    report(
        arguments, {"restored": done.restored, "to_refetch": done.to_refetch}, lines or [nothing]
    )
    return 0
