"""Opens a crawl, which may be running, for `report`, `why` and the operator's pages."""

import argparse
from collections.abc import Iterator
from contextlib import closing, contextmanager

from scrapy.settings import Settings
from scrapy.utils.project import get_project_settings

from crawler.cli.scrapy_options import data_folder, use_our_settings
from crawler.config.checks import check_mappings
from crawler.config.options import Options
from crawler.frontier.contract import Frontier
from crawler.frontier.opening import open_frontier
from indexlib.corpus.folders import FETCHES_FOLDER, list_chunks
from indexlib.errors import FreshdexError
from indexlib.storage import open_store


def crawl_settings(arguments: argparse.Namespace) -> Settings:
    """The settings that a crawl with these arguments would have."""
    use_our_settings()
    settings = get_project_settings()
    check_mappings(map("=".join, arguments.settings))
    settings.setdict({**dict(arguments.settings), "DATA_DIR": data_folder(arguments)}, "cmdline")
    return settings


@contextmanager
def open_crawl(arguments: argparse.Namespace) -> Iterator[tuple[Options, Frontier]]:
    """The options that a crawl with these arguments would have, and its frontier for reading."""
    settings = crawl_settings(arguments)
    options = Options.read({}, settings)
    data = options.data
    store = open_store(data)
    with closing(open_frontier(settings, read_only=True)) as frontier:
        if not (list_chunks(store, FETCHES_FOLDER) or list_chunks(store) or frontier.status().seen):
            raise FreshdexError(
                f"nothing has been crawled into {data}. Run `freshdex crawl URL`, or name another "
                "folder with --data."
            )
        yield options, frontier
