"""What `report` and `why` both need: a crawl to read, which may be running."""

import argparse
from collections.abc import Iterator
from contextlib import closing, contextmanager

from crawler.cli.scrapy_options import load_settings
from crawler.frontier.contract import Frontier
from crawler.frontier.opening import open_frontier
from indexlib.corpus.folders import FETCHES_FOLDER, list_chunks
from indexlib.errors import FreshdexError
from indexlib.files import open_store


@contextmanager
def open_crawl(arguments: argparse.Namespace) -> Iterator[tuple[str, Frontier]]:
    """The data folder, and its frontier for reading."""
    settings = load_settings(arguments)
    data = settings["DATA_DIR"]
    store = open_store(data)
    with closing(open_frontier(settings, read_only=True)) as frontier:
        if not (list_chunks(store, FETCHES_FOLDER) or list_chunks(store) or frontier.status().seen):
            raise FreshdexError(
                f"nothing has been crawled into {data}. Run `freshdex crawl URL`, or name another "
                "folder with --data."
            )
        yield data, frontier
