"""`get`: one stored document, found through the URL-hash index."""

import json
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from datetime import datetime
from typing import Any, NamedTuple

from indexlib.cli.reporting import add_json_option, warn
from indexlib.corpus.reader import latest_record
from indexlib.corpus.schema import PAGES, section_tuples
from indexlib.errors import FreshdexError, UsageError
from indexlib.maintenance.removal import how_hidden, page_spellings
from indexlib.outline import Section
from indexlib.search.excerpts import Excerpt, excerpt, locate
from indexlib.segment.withholding import shown_markdown
from indexlib.storage import open_store
from indexlib.storage.store import Store
from indexlib.takedowns.following import current_takedowns
from indexlib.terminal import printable

_MAX_REDIRECTS = 32
_INTERNAL = ("key", "sketch", "body", "body_sketch", "text_length", "revision")
_WHY_MISSING = ("deleted", "excluded", "redirect_to", "fetched_at")
_HEADLINES = (
    "url",
    "title",
    "description",
    "fetched_at",
    "date",
    "content_type",
    "lang",
    "problem",
)


class _Page(NamedTuple):
    id: str
    url: str | None
    title: str
    text: str
    markdown: str
    sections: Sequence[Section]


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("url", metavar="URL", help="a page's URL, or an imported id")
    parser.add_argument("--raw", action="store_true", help="write the bytes as they were fetched")
    parser.add_argument(
        "--markdown",
        action="store_true",
        help="print the page as Markdown; with URL#anchor, only that section",
    )
    parser.add_argument(
        "--outline", action="store_true", help="list the page's sections, with their anchors"
    )
    add_json_option(parser)


def run(arguments: Namespace) -> int:
    if arguments.raw and arguments.json:
        raise UsageError("--raw and --json don't go together. Choose one.")
    if arguments.markdown + arguments.outline + arguments.raw > 1:
        raise UsageError("--markdown, --outline and --raw don't go together. Choose one.")
    if arguments.markdown or arguments.outline:
        _print_excerpt(_excerpt(open_store(arguments.data), arguments.url), arguments)
        return 0
    columns = [name for name in PAGES.names if name not in _INTERNAL] + ["body"] * arguments.raw
    record = _find(open_store(arguments.data), arguments.url, columns)
    if arguments.raw:
        _write_raw(record)
    elif arguments.json:
        record["analysis"] = record["analysis"] and json.loads(record["analysis"])
        print(json.dumps(record, default=datetime.isoformat))
    else:
        for name in _HEADLINES if record["id"] == record["url"] else ("id", *_HEADLINES):
            if record[name]:
                print(f"{name + ':':14}{printable(str(record[name]))}")
        print(f"\n{printable(record['text'] or '', keep_lines=True)}")
    return 0


def _find(store: Store, typed: str, columns: list[str]) -> dict[str, Any]:
    names = page_spellings(store, typed)
    for _ in range(_MAX_REDIRECTS):
        records = (latest_record(store, n, columns, or_url=True, on_damage=warn) for n in names)
        record = next(filter(None, records), None)
        known_as = [record["id"], record["url"] or ""] if record else names
        if how := how_hidden(current_takedowns(store), known_as):
            raise FreshdexError(f"{typed} is {how}. `freshdex restore` undoes that.")
        if record is None:
            raise FreshdexError(
                f"{typed} is not in {store.describe('corpus')}. `freshdex why URL` says why a "
                "page wasn't stored; --data names another data folder."
            )
        if not record["deleted"]:
            return record
        if record["excluded"]:
            raise FreshdexError(
                f"{typed} is left out, as {record['excluded']}. To bring it back, undo that in "
                "freshdex.toml and run `freshdex build`."
            )
        if not record["redirect_to"]:
            raise FreshdexError(
                f"{typed} was gone on {record['fetched_at']:%Y-%m-%d}, and is no longer kept. "
                "`freshdex why URL` gives the reason."
            )
        names = [record["redirect_to"]]
    raise FreshdexError(f"{typed} redirects in a loop, so no page is stored for it.")


def _excerpt(store: Store, typed: str) -> Excerpt:
    failures: list[FreshdexError] = []

    def find(address: str) -> _Page | None:
        try:
            record = _find(store, address, [*_Page._fields, *_WHY_MISSING])
        except FreshdexError as error:
            failures.append(error)
            return None
        text, markdown = record["text"] or "", record["markdown"]
        sections = section_tuples(record["sections"] or [])
        if not markdown:
            markdown, sections = shown_markdown(text, "", sections, [])
        return _Page(record["id"], record["url"], record["title"] or "", text, markdown, sections)

    page, fragment = locate(find, typed)
    if page is None:
        raise failures[-1]
    return excerpt(page, fragment)


def _print_excerpt(found: Excerpt, arguments: Namespace) -> None:
    if arguments.json:
        print(json.dumps(found.to_json()))
    elif arguments.outline:
        top = min((entry.level for entry in found.outline), default=0)
        for entry in found.outline:
            print(printable(f"{'  ' * (entry.level - top)}{entry.heading}  #{entry.name}"))
    else:
        print(printable(found.markdown, keep_lines=True) if sys.stdout.isatty() else found.markdown)


def _write_raw(record: dict[str, Any]) -> None:
    # A document that was imported as text has no other bytes.
    body = (record["text"] or "").encode() if record["body"] is None else record["body"]
    if sys.stdout.isatty():
        print(printable(body.decode(errors="replace"), keep_lines=True))
    else:
        sys.stdout.buffer.write(body)
