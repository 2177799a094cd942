"""`versions`: the index versions that are kept."""

from argparse import ArgumentParser, Namespace

from indexlib.cli.reporting import add_json_option, report, size
from indexlib.versions.history import list_versions


def configure(parser: ArgumentParser) -> None:
    add_json_option(parser)


def run(arguments: Namespace) -> int:
    versions = list_versions(arguments.data)
    lines = [
        f"{'*' if v.current else ' '} {v.version:>7}  {v.created_at}  {v.documents:>12,}  "
        f"{v.chunks:>8}  {v.shards:>6}  {size(v.bytes):>10}"
        for v in versions
    ]
    header = f"  Version  {'Built':20}  {'Documents':>12}  Segments  Shards  {'Size':>10}"
    lines = [header, *lines] if lines else ["There is no index yet. Run `freshdex build`."]
    report(arguments, [version._asdict() for version in versions], lines)
    return 0
