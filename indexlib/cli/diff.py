"""`diff`: the documents that were added, changed and removed between two versions."""

from argparse import ArgumentParser, Namespace

from indexlib.cli.reporting import add_json_option, report
from indexlib.maintenance.differences import compare_versions


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("first", type=int, metavar="V", help="a version's number")
    parser.add_argument("second", type=int, metavar="W", help="the version to compare it with")
    add_json_option(parser)


def run(arguments: Namespace) -> int:
    found = compare_versions(arguments.data, arguments.first, arguments.second)
    lines = [f"{mark} {id_}" for mark, ids in zip("+~-", found, strict=True) for id_ in ids]
    lines.append(", ".join(f"{len(ids):,} {kind}" for kind, ids in found._asdict().items()))
    report(arguments, {"from": arguments.first, "to": arguments.second, **found._asdict()}, lines)
    return 0
