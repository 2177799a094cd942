"""`links`: top pages by PageRank, or the hubs and authorities of a query."""

import argparse

from indexlib.cli.reporting import add_json_option, report
from indexlib.links import hubs_and_authorities, top_pages


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("query", nargs="*", metavar="QUERY", help="find its hubs and authorities")
    parser.add_argument("-k", type=int, default=10, help="how many pages (default: 10)")
    add_json_option(parser)


def run(arguments: argparse.Namespace) -> int:
    if arguments.query:
        found = hubs_and_authorities(arguments.data, " ".join(arguments.query), arguments.k)
        lists = dict(zip(("hubs", "authorities"), found, strict=True))
    else:
        lists = {"pages": top_pages(arguments.data, arguments.k)}
    lines = []
    for name, pages in lists.items():
        has_none = arguments.k and not pages
        lines.append(f"No {name}: there are no links to go by." if has_none else f"Top {name}")
        lines += [f"  {page.score:.5f}  {page.url or page.id}  {page.title}" for page in pages]
    fields = {name: [page._asdict() for page in pages] for name, pages in lists.items()}
    report(arguments, fields, lines)
    return 0
