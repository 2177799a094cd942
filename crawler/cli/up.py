"""`freshdex up`: serve at once, crawl, and build as the crawl goes."""

import argparse
import os
import shutil
import sys
from contextlib import closing
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

from crawler.cli import manual
from crawler.cli.scrapy_options import (
    OUR_SETTINGS,
    SETTINGS_MODULE,
    add_crawl_arguments,
    data_folder,
    scrapy_words,
    seeds_of,
    use_our_settings,
)
from crawler.cli.supervisor import Supervisor
from crawler.frontier.contract import Table
from crawler.frontier.opening import open_frontier
from indexlib.cli.serve import add_server_arguments, announce, server_options
from indexlib.corpus.folders import list_chunks
from indexlib.errors import UsageError
from indexlib.maintenance.demo import DEMO_FOLDER, MANUAL_PATH, discard_old_demo
from indexlib.server.app import create_app
from indexlib.server.running import address_of, listen, stoppable_server
from indexlib.server.service import Service
from indexlib.sources.file import CONFIG_VARIABLE
from indexlib.storage import open_store

_FOR_THE_MANUAL = {"DOWNLOAD_DELAY": "0", "AUTOTHROTTLE_ENABLED": "0", "CRAWL_SUMMARY": "0"}


class _Plan(NamedTuple):
    data: str  # the folder to crawl into and to serve
    crawl: list[str] | None  # the words after `scrapy`; None if the corpus was only imported


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = (
        "With no URL, it goes on with what the data folder has; "
        "if that is empty, it crawls Freshdex's own manual into a folder apart, with no network."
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
        data, crawl = _plan_crawl(arguments, options.data, address + MANUAL_PATH)
        options = replace(options, data=data)
        server = stoppable_server(create_app(Service(options), manual.ROUTES), options)
        supervisor = Supervisor(options.data, crawl, address, watches)
        announce(address, options)
        supervisor.start()
        try:
            server.run([listener])
        finally:
            supervisor.stop()
    return supervisor.status


def _plan_crawl(arguments: argparse.Namespace, data: str, manual_url: str) -> _Plan:
    seeds = seeds_of(arguments)
    spider = dict(arguments.spider_arguments) | ({"mode": "watch"} if arguments.watch else {})
    settings = {"DATA_DIR": data, "CRAWL_NEXT_STEP": "0", **dict(arguments.settings)}
    discard_old_demo(data)
    if seeds or _has_other_frontier(settings) or _earlier_seeds(data):
        return _Plan(data, scrapy_words(seeds, spider, settings))
    if list_chunks(open_store(data)):
        return _Plan(data, None)

    demo = _prepare_demo(data, manual_url)
    settings = _FOR_THE_MANUAL | settings | {"DATA_DIR": demo}
    return _Plan(demo, scrapy_words([manual_url], {"mode": "refresh"} | spider, settings))


def _prepare_demo(data: str, manual_url: str) -> str:
    """Set this process and its children up to crawl the manual. Gives the demo's data folder."""
    demo = Path(data, DEMO_FOLDER)
    print(
        f"Indexing Freshdex's own manual into {demo}. To search your sites, give their URLs.",
        file=sys.stderr,
    )
    os.environ["no_proxy"] = urlsplit(manual_url).hostname or ""
    os.environ.pop("FRESHDEX_STORE_URL", None)  # the demo stays out of the user's bucket
    os.environ.pop(CONFIG_VARIABLE, None)  # and out of the user's sources
    if demo.is_dir() and _earlier_seeds(str(demo)) != [manual_url]:
        shutil.rmtree(demo)  # its pages have the address of an earlier run
    return str(demo)


def _has_other_frontier(given: dict[str, str]) -> bool:
    """Whether the crawl's seeds are kept outside the data folder, as in Redis."""
    path = os.environ[SETTINGS_MODULE]
    module = None if path == OUR_SETTINGS else import_module(path)  # ours would import Scrapy
    return any(given.get(name, getattr(module, name, None)) for name in ("REDIS_URL", "FRONTIER"))


def _earlier_seeds(data: str) -> list[str]:
    with closing(open_frontier({"DATA_DIR": data}, read_only=True)) as frontier:
        return list(frontier.table(Table.SEEDS))
