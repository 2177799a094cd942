"""`rollback`: make an earlier version current."""

from argparse import ArgumentParser, Namespace

from indexlib.cli.reporting import add_json_option, report
from indexlib.versions.history import rollback


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "version", type=int, nargs="?", metavar="V", help="default: the one before the current one"
    )
    add_json_option(parser)


def run(arguments: Namespace) -> int:
    version = rollback(arguments.data, arguments.version)
    line = f"Version {version} is current. The next build indexes the corpus as it is then."
    report(arguments, {"version": version}, [line])
    return 0
