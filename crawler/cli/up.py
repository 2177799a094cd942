"""`freshdex up`: serve at once, crawl, and build as the crawl goes."""

import argparse
import os
import sys
from contextlib import closing
from dataclasses import replace
from urllib.parse import urlsplit

from crawler.cli import manual
from crawler.cli.scrapy_options import (
    add_crawl_arguments,
    data_folder,
    scrapy_words,
    seeds_of,
    use_our_settings,
)
from crawler.cli.supervisor import Supervisor
from crawler.frontier.contract import Table
from crawler.frontier.opening import open_frontier
from indexlib.cli.serve import add_server_arguments, server_options
from indexlib.corpus.folders import list_chunks
from indexlib.errors import UsageError
from indexlib.files import open_store
from indexlib.server.app import create_app
from indexlib.server.running import address_of, listen, stoppable_server
from indexlib.server.service import Service

_FOR_THE_MANUAL = {"DOWNLOAD_DELAY": "0", "AUTOTHROTTLE_ENABLED": "0", "CRAWL_SUMMARY": "0"}


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = (
        "With no URL, it goes on with what the data folder has; "
        "if that is empty, it crawls Freshdex's own manual, which needs no network."
    )
    add_crawl_arguments(parser)
    parser.add_argument(
        "--watch", action="store_true", help="keep revisiting pages and building, until stopped"
    )
    add_server_arguments(parser)


def run(arguments: argparse.Namespace) -> int:
    options = replace(server_options(arguments), data=data_folder(arguments))
    if arguments.watch and dict(arguments.spider_arguments).get("mode", "watch") != "watch":
        raise UsageError("--watch is -a mode=watch; give one of the two")
    watches = arguments.watch or dict(arguments.spider_arguments).get("mode") == "watch"
    use_our_settings()
    with listen(arguments.host, arguments.port) as listener:
        address = address_of(listener, options.prefix)
        crawl = _plan_crawl(arguments, options.data, address + manual.PATH)
        server = stoppable_server(create_app(Service(options), manual.ROUTES), options)
        supervisor = Supervisor(options.data, crawl, address, watches)
        print(f"Serving at {address}/", flush=True)
        supervisor.start()
        try:
            server.run([listener])
        finally:
            supervisor.stop()
    return supervisor.status


def _plan_crawl(arguments: argparse.Namespace, data: str, manual_url: str) -> list[str] | None:
    """The words after `scrapy`, or None if the corpus was imported and has nothing to crawl."""
    seeds = seeds_of(arguments)
    spider = dict(arguments.spider_arguments) | ({"mode": "watch"} if arguments.watch else {})
    settings = {"DATA_DIR": data, "CRAWL_NEXT_STEP": "0", **dict(arguments.settings)}
    if "REDIS_URL" in settings:
        return scrapy_words(seeds, spider, settings)

    earlier = _earlier_seeds(data)
    if earlier and all(map(manual.is_manual, earlier)) and (seeds or earlier != [manual_url]):
        manual.discard_manual_crawl(data)
        earlier = _earlier_seeds(data)
    if seeds:
        return scrapy_words(seeds, spider, settings)
    if not earlier and list_chunks(open_store(data)):
        return None
    if earlier and earlier != [manual_url]:
        return scrapy_words([], spider, settings)

    print("Indexing Freshdex's own manual. To search your sites, give their URLs.", file=sys.stderr)
    os.environ["no_proxy"] = urlsplit(manual_url).hostname or ""
    return scrapy_words([manual_url], {"mode": "refresh"} | spider, _FOR_THE_MANUAL | settings)


def _earlier_seeds(data: str) -> list[str]:
    with closing(open_frontier({"DATA_DIR": data}, read_only=True)) as frontier:
        return list(frontier.table(Table.SEEDS))
