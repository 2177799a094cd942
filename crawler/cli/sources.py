"""`freshdex sources`: each source, with its pages, its last success and its problems."""

import argparse
import json
import sys
from collections.abc import Sequence

from rich.cells import cell_len, set_cell_size

from crawler.sources.status import SourceStatus, source_statuses
from indexlib.cli.reporting import data_option, warn
from indexlib.sources.current import CurrentConfig
from indexlib.terminal import printable

_HEADER = ("Source", "Pages", "Last success (UTC)", "Readers", "Seeds")


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print JSON")


def run(arguments: argparse.Namespace) -> int:
    current = CurrentConfig(arguments.data)
    statuses = source_statuses(arguments.data, current.config, warn)
    if arguments.json:
        fields = {"file": str(current.path), "error": current.error and str(current.error)}
        print(json.dumps(fields | {"sources": [each.to_json() for each in statuses]}, indent=2))
    elif statuses:
        print("\n".join(map(printable, _lines(statuses))))
    if not (current.config.sources or current.error):
        crawl = f"freshdex crawl{data_option(arguments.data)}"
        print(
            f"{current.path} has no sources. Add one with: {crawl} URL\n"
            f"In a data folder of release 0.1.0, `{crawl}` adds the sites that it has.",
            file=sys.stderr,
        )
    if current.absence:
        warn(f"{current.absence} These are the last good ones.")
    current.checked()
    return 0


def _lines(statuses: Sequence[SourceStatus]) -> list[str]:
    rows = [_HEADER, *map(_cells, statuses)]
    name, pages, time, readers = (max(cell_len(row[at]) for row in rows) for at in range(4))
    table = [
        f"{set_cell_size(row[0], name)}  {row[1]:>{pages}}  {row[2]:{time}}  "
        f"{set_cell_size(row[3], readers)}  {row[4]}"
        for row in rows
    ]
    problems = [f"{each.name}: {problem.message}" for each in statuses for problem in each.problems]
    return [*table, "", *problems] if problems else table


def _cells(status: SourceStatus) -> tuple[str, ...]:
    first, *others = status.seeds or ["(imported)"]
    return (
        status.name,
        f"{status.pages:,}",
        f"{status.last_success:%Y-%m-%d %H:%M}" if status.last_success else "never",
        ", ".join(status.readers) or "operator",
        f"{first} and {len(others):,} more" if others else first,
    )
