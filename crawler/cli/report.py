"""`freshdex report`: the crawl's census, its frontier and its freshness."""

import argparse
import json
import re
import sys
from collections.abc import Sequence
from datetime import UTC, datetime
from importlib.resources import files
from pathlib import Path

from rich.console import Console
from rich.table import Table
from rich.text import Text

from crawler.cli.reading import open_crawl
from crawler.cli.scrapy_options import add_settings
from crawler.reporting.report import make_report
from crawler.reporting.sections import ReportTable, sections_of
from indexlib.cli.reporting import warn
from indexlib.server.templating import STATIC, TEMPLATES
from indexlib.terminal import printable

BAR_WIDTH = 24


def configure(parser: argparse.ArgumentParser) -> None:
    form = parser.add_mutually_exclusive_group()
    form.add_argument("--json", action="store_true", help="print every figure as JSON")
    form.add_argument(
        "--html",
        nargs="?",
        const="-",
        metavar="FILE",
        help="write a page with charts, to FILE or else to standard output",
    )
    add_settings(parser)


def run(arguments: argparse.Namespace) -> int:
    with open_crawl(arguments) as (options, frontier):
        report = make_report(options.data, frontier, warn)
    if arguments.json:
        print(json.dumps(report.to_json(), indent=2))
    elif arguments.html == "-":
        sys.stdout.buffer.write(_page(sections_of(report)))
    elif arguments.html:
        Path(arguments.html).write_bytes(_page(sections_of(report)))
        print(f"Wrote {arguments.html}", file=sys.stderr)
    else:
        _print(sections_of(report))
    return 0


def _page(sections: Sequence[ReportTable]) -> bytes:
    template = files("crawler.reporting").joinpath("report.html").read_text("utf-8")
    styles = "".join((STATIC / name).read_text("utf-8") for name in ("base.css", "charts.css"))
    values = {"sections": sections, "styles": styles, "made_at": datetime.now(UTC)}
    return TEMPLATES.from_string(template).render(values).encode()


def _print(sections: Sequence[ReportTable]) -> None:
    console = Console(highlight=False, markup=False, emoji=False)
    if not console.is_terminal:
        console.width = 400  # In a file or a pipe, a folded URL is harder to use than a long line.
    block = "█" if console.encoding.startswith("utf") else "#"
    for section in sections:
        console.print(section.title, style="bold")
        with console.capture() as table:
            console.print(_table(section, block))
        print(re.sub(r" +$", "", table.get(), flags=re.MULTILINE), end="")
        if section.note:
            console.print(f"  {section.note}", style="dim")
        if section.command:
            console.print(f"  {printable(section.command)}", soft_wrap=True)
        console.print()


def _table(section: ReportTable, block: str) -> Table:
    table = Table(box=None, show_header=bool(section.header), padding=(0, 0, 0, 2))
    for at, cell in enumerate(section.rows[0]):
        is_figure = isinstance(cell, int) or (at > 0 and not section.header)
        name = section.header[at] if section.header else ""
        table.add_column(
            name, header_style="dim", overflow="fold", justify="right" if is_figure else "left"
        )
    largest = max(int(row[1]) for row in section.rows) if section.is_chart else 0
    for row in section.rows:
        cells = [Text(f"{cell:,}" if isinstance(cell, int) else printable(cell)) for cell in row]
        if largest:
            cells.append(Text(block * -(-BAR_WIDTH * int(row[1]) // largest), style="green"))
        table.add_row(*cells)
    return table
