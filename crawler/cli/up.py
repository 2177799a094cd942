"""`freshdex up`: serve at once, and keep the sources crawled, built and compacted."""

import argparse
import os
import shutil
import socket
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from functools import partial
from importlib import import_module
from pathlib import Path
from urllib.parse import urlsplit

from starlette.types import ASGIApp

from crawler.cli import manual
from crawler.cli.crawl_view import StoredCrawl
from crawler.cli.scrapy_options import (
    OUR_SETTINGS,
    SETTINGS_MODULE,
    add_crawl_arguments,
    data_folder,
    scrapy_words,
    seeds_of,
    use_our_settings,
)
from crawler.frontier.contract import Table
from crawler.frontier.opening import open_frontier
from crawler.supervisor.crawling import CrawlPlan
from crawler.supervisor.loop import POLL_SECONDS, Job, StopFlag, Supervisor
from crawler.supervisor.task import tell
from indexlib.cli.serve import add_server_arguments, announce, server_options
from indexlib.corpus.folders import list_chunks
from indexlib.errors import UsageError
from indexlib.maintenance.demo import DEMO_FOLDER, MANUAL_PATH, discard_old_demo
from indexlib.server.app import create_app
from indexlib.server.options import ServerOptions
from indexlib.server.running import (
    address_of,
    listen,
    on_stop_signal,
    stoppable_server,
    worker_pool,
)
from indexlib.server.service import Service
from indexlib.server.supervision import SharedStatus
from indexlib.sources.current import CurrentConfig, read_kept
from indexlib.sources.earlier_crawl import has_earlier_crawl
from indexlib.sources.file import CONFIG_VARIABLE, SUPERVISED_VARIABLE
from indexlib.storage import open_store
from indexlib.storage.local import FolderStore
from indexlib.versions.opening import current_name

_FOR_THE_MANUAL = {"DOWNLOAD_DELAY": "0", "AUTOTHROTTLE_ENABLED": "0", "CRAWL_SUMMARY": "0"}
_BUCKET_VARIABLE = "FRESHDEX_STORE_URL"
# The arguments and settings that a crawl saves in freshdex.toml.
_SAVED = {
    *("seeds", "scope", "allow", "deny"),
    *("DEPTH_LIMIT", "URL_FILTERS", "CONTENT_SELECTOR", "BOILERPLATE_SELECTOR"),
}


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = (
        "With no URL, it keeps the sources of freshdex.toml crawled and fresh. With no source and "
        "no data, it shows Freshdex's own manual, with no network, until a source is added."
    )
    add_crawl_arguments(parser)
    parser.add_argument(
        "--watch", action="store_true", help="keep revisiting pages, as it does with no URL"
    )
    add_server_arguments(parser)


def run(arguments: argparse.Namespace) -> int:
    stop, shared = StopFlag(), SharedStatus()
    on_stop_signal(stop.set)
    data = data_folder(arguments)
    crawl = StoredCrawl(data, arguments.settings)
    options = replace(server_options(arguments), data=data, crawl=crawl, supervisor=shared)
    if arguments.watch and dict(arguments.spider_arguments).get("mode", "watch") != "watch":
        raise UsageError("--watch is -a mode=watch; give one of the two")
    use_our_settings()
    config = CurrentConfig(data)
    config.checked()
    with listen(arguments.host, arguments.port) as listener:
        address = address_of(listener, options.prefix)
        discard_old_demo(data)
        plan, store = _plan_crawl(arguments, config), open_store(data)
        job = Job(data, plan, config, os.environ | {SUPERVISED_VARIABLE: "1"}, address)
        announce(address, options)

        def has_own_data() -> bool:
            return bool(config.config.sources or list_chunks(store))

        if not (plan.starts_now or has_own_data()):
            with _demo(arguments, job) as demo:
                demo.is_superseded = has_own_data
                demo_options = replace(options, data=demo.data, own_data=data, workers=1)
                if (status := _serve(demo, demo_options, listener, stop)) is not None:
                    return status
            tell(f"Now searching your own sources in {data}, in place of the manual.")
        return _serve(job, options, listener, stop) or 0


def _serve(job: Job, options: ServerOptions, listener: socket.socket, stop: StopFlag) -> int | None:
    """Serve, with a supervisor for the job. Returns the supervisor's `exit_status`."""
    assert options.supervisor is not None
    with ExitStack() as stack:
        # The server closes its copy. Connections wait on the original for the next server.
        copy = stack.enter_context(listener.dup())
        if options.workers > 1:
            pool = stack.enter_context(worker_pool(options, copy, _application))
            serve, end = pool.run, pool.should_exit.set
        else:
            server = stoppable_server(_application(Service(options)), options, stop.set)
            serve, end = partial(server.run, [copy]), partial(setattr, server, "should_exit", True)
        supervisor = Supervisor(job, options.supervisor, stop, end)
        supervisor.start()
        try:
            _wait_for_upgrade(job, options.supervisor, supervisor)
            serve()
        finally:
            if supervisor.exit_status is not None:
                stop.set()
            supervisor.join()
    return supervisor.exit_status


def _wait_for_upgrade(job: Job, shared: SharedStatus, supervisor: Supervisor) -> None:
    """Serve no page of release 0.1.0 until the crawl has said which of them are private."""
    store = open_store(job.data)
    if job.crawl.starts_now and current_name(store):
        while supervisor.is_alive() and not has_earlier_crawl(store):
            status = shared.read()
            if status.is_ready or status.crawl.failures:
                return
            time.sleep(POLL_SECONDS)


def _application(service: Service) -> ASGIApp:
    return create_app(service, manual.ROUTES)


def _plan_crawl(arguments: argparse.Namespace, config: CurrentConfig) -> CrawlPlan:
    """URLs are crawled once, unless `--watch` is given. Without any, the sources are watched."""
    seeds, data = seeds_of(arguments), data_folder(arguments)
    spider = ({"mode": "watch"} if arguments.watch or not seeds else {}) | dict(
        arguments.spider_arguments
    )
    settings = {"DATA_DIR": data, "CRAWL_NEXT_STEP": "0", **dict(arguments.settings)}
    first = scrapy_words(seeds, spider, settings)
    later = scrapy_words([], _unsaved(spider), _unsaved(settings))
    has_seeds = any(source.seeds for source in config.config.sources)
    return CrawlPlan(
        first,
        first if spider.get("mode") == "walk" else later,
        watches=spider.get("mode") == "watch",
        starts_now=bool(
            seeds or has_seeds or _has_other_frontier(settings) or _earlier_seeds(data)
        ),
    )


def _unsaved(given: dict[str, str]) -> dict[str, str]:
    return {name: value for name, value in given.items() if name not in _SAVED}


@contextmanager
def _demo(arguments: argparse.Namespace, own: Job) -> Iterator[Job]:
    """The job of crawling the manual, which stays out of the user's data, sources and bucket."""
    folder, url = Path(own.data, DEMO_FOLDER), own.address + MANUAL_PATH
    tell(
        f"Indexing Freshdex's own manual into {folder}. To search your sites, give their URLs, "
        f"paste one on the first page, or add them to {own.config.path}."
    )
    if folder.is_dir() and _kept_seeds(folder) != [url]:
        shutil.rmtree(folder)  # its pages have the address of an earlier run
    spider = {"mode": "watch" if arguments.watch else "refresh"} | dict(arguments.spider_arguments)
    settings = _FOR_THE_MANUAL | dict(arguments.settings)
    words = scrapy_words(
        [url], spider, settings | {"DATA_DIR": str(folder), "CRAWL_NEXT_STEP": "0"}
    )
    environment = {**own.environment, "no_proxy": urlsplit(url).hostname or ""}
    environment |= {CONFIG_VARIABLE: "", _BUCKET_VARIABLE: ""}
    plan = CrawlPlan(words, words, watches=spider["mode"] == "watch", starts_now=True)
    bucket = os.environ.pop(_BUCKET_VARIABLE, None)
    try:
        yield replace(own, data=str(folder), crawl=plan, environment=environment)
    finally:
        if bucket is not None:
            os.environ[_BUCKET_VARIABLE] = bucket


def _has_other_frontier(given: dict[str, str]) -> bool:
    """Whether the crawl's seeds are kept outside the data folder, as in Redis."""
    path = os.environ[SETTINGS_MODULE]
    module = None if path == OUR_SETTINGS else import_module(path)  # ours would import Scrapy
    return any(given.get(name, getattr(module, name, None)) for name in ("REDIS_URL", "FRONTIER"))


def _kept_seeds(folder: Path) -> list[str]:
    sources = read_kept(FolderStore(folder)).config.sources
    return [seed for source in sources for seed in source.seeds]


def _earlier_seeds(data: str) -> list[str]:
    """Those of a 0.1.0 crawl, which kept them in the frontier."""
    with closing(open_frontier({"DATA_DIR": data}, read_only=True)) as frontier:
        return list(frontier.table(Table.SEEDS))
