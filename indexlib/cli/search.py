"""`search`: one query, or a file of them."""

import argparse
import json
import os
import re
import sys
from collections.abc import Callable
from functools import partial

from indexlib.cli.printing import as_text, as_trec
from indexlib.errors import QueryError, UsageError
from indexlib.query.rewrite import Context
from indexlib.search.coordinator import MATCHES
from indexlib.search.index import Index, open_index
from indexlib.search.results import Answer
from indexlib.search.snapshot import RANKINGS
from indexlib.terminal import printable


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("query", nargs="*", metavar="QUERY", help="what to look for")
    add("--queries", metavar="FILE", help="search for each line: an id, a tab and a query")
    add("-k", type=int, default=10, help="how many hits (default: 10)")
    add("--offset", type=int, default=0, metavar="N", help="skip this many hits")
    add("--match", choices=MATCHES, default="auto", help="how many of the words a page needs")
    add("--ranking", choices=RANKINGS, default="web", help="bm25 is plain BM25 on title and text")
    add("--explain", action="store_true", help="show the plan, and each score part by part")
    add("--exact-total", action="store_true", help="count every match")
    add("--facets", action="store_true", help="count matches by site, language, type and category")
    add("--per-site", type=int, metavar="N", help="show at most this many hits from a site")
    add("--from-page", metavar="URL", help="favour pages near the one that you are on")
    add("--prefer-lang", action="append", default=[], metavar="CODE", help="favour a language")
    add("--prefer-site", action="append", default=[], metavar="SITE", help="favour a site")
    add("--index-version", type=int, metavar="V", help="search an earlier version")
    add("--cluster", metavar="ADDRESS", help="a Dask scheduler's address, or local:N")
    output = parser.add_mutually_exclusive_group()
    output.add_argument("--json", action="store_true", help="print each answer as a line of JSON")
    output.add_argument("--trec", action="store_true", help="print a TREC run file")


def as_operand(word: str) -> str:
    """A query may start with a minus; a space before it tells argparse that it is no option."""
    return word if re.fullmatch(r"[^-].*|--.*|-[hk]?=?-?\d*|", word, re.DOTALL) else f" {word}"


def run(arguments: argparse.Namespace) -> int:
    if bool(arguments.query) == bool(arguments.queries):
        raise UsageError('give a query, as in `search "red kite"`, or --queries FILE; not both.')
    with open_index(arguments.data, arguments.index_version, cluster=arguments.cluster) as index:
        search = _searcher(index, arguments)
        if arguments.query:
            _print(
                search(" ".join(word.removeprefix(" ") for word in arguments.query)),
                None,
                arguments,
            )
            return 0
        from indexlib.query.batches import read_queries

        for qid, query in read_queries(arguments.queries):
            try:
                _print(search(query), qid, arguments)
            except QueryError as error:
                print(printable(f"query {qid} is refused: {error}"), file=sys.stderr)
                if arguments.json:
                    empty = Answer(query, 0, True, False, None, index.version, 1.0, 0.0, [])
                    print(json.dumps({"qid": qid, **empty.to_json(), "error": str(error)}))
    return 0


def _searcher(index: Index, arguments: argparse.Namespace) -> Callable[[str], Answer]:
    context = Context(arguments.from_page, arguments.prefer_lang, arguments.prefer_site)
    return partial(
        index.search,
        k=arguments.k,
        offset=arguments.offset,
        match=arguments.match,
        ranking=arguments.ranking,
        exact_total=arguments.exact_total,
        facets=arguments.facets,
        per_site=arguments.per_site,
        explain=arguments.explain,
        context=context if any(context) else None,
    )


def _print(answer: Answer, qid: str | None, arguments: argparse.Namespace) -> None:
    if arguments.json:
        print(json.dumps(({"qid": qid} if qid else {}) | answer.to_json()))
    elif arguments.trec:
        sys.stdout.write(as_trec(answer, qid or "1", arguments.offset))
    else:
        if qid:
            print(printable(f"# {qid}: {answer.query}"))
        is_styled = sys.stdout.isatty() and not os.environ.get("NO_COLOR")
        print(as_text(answer, arguments.offset, is_styled))
