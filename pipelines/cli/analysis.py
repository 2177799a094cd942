"""`analysis`: sum up what the analyzers found, and list broken links."""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from itertools import islice

from indexlib.cli.reporting import add_json_option, report
from pipelines.analyzers.totals import BrokenLink, broken_links, total_findings

_LINES_EACH = 20


def configure(parser: ArgumentParser) -> None:
    add_json_option(parser)


def run(arguments: Namespace) -> int:
    totals, broken = total_findings(arguments.data), broken_links(arguments.data)
    fields = {"analyzers": totals, "broken_links": [link._asdict() for link in broken]}
    report(arguments, fields, _lines(totals, broken))
    return 0


def _lines(totals: dict[str, dict[str, float]], broken: list[BrokenLink]) -> Iterator[str]:
    if not totals:
        yield "No analyzer has findings. Try: freshdex reconvert -s ANALYZERS=tags,images,lint"
    for analyzer, amounts in totals.items():
        yield analyzer
        for name, amount in islice(amounts.items(), _LINES_EACH):
            yield f"  {amount:>12,.0f}  {name}"
        yield from _more(len(amounts))
    yield f"Broken links: {len(broken):,}"
    for link in broken[:_LINES_EACH]:
        yield f"  {link.status}  {link.target}  on {link.page}"
    yield from _more(len(broken))


def _more(count: int) -> Iterator[str]:
    if count > _LINES_EACH:
        yield f"  ... and {count - _LINES_EACH:,} more, which --json lists"
