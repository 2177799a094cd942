"""`export`: write the corpus in another format."""

from argparse import ArgumentParser, Namespace

from indexlib.cli.reporting import add_json_option, report, warn
from indexlib.corpus.folders import DamagedChunkError
from indexlib.interchange.writing import FORMATS, STANDARD_OUTPUT, export
from indexlib.terminal import counted


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("--format", choices=FORMATS, required=True)
    parser.add_argument(
        "out",
        metavar="OUT",
        help="a file, gzipped if it ends in .gz; - for standard output; a folder for whoosh",
    )
    add_json_option(parser)


def run(arguments: Namespace) -> int:
    damage: list[DamagedChunkError] = []
    count = export(arguments.data, arguments.format, arguments.out, damage.append)
    for each in damage:
        warn(each)
    if arguments.out not in (STANDARD_OUTPUT, "/dev/stdout"):
        fields = {"exported": count, "out": arguments.out, "damaged_chunks": len(damage)}
        report(arguments, fields, [f"Wrote {counted(count, 'document')} to {arguments.out}."])
    return 1 if damage else 0
