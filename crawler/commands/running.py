"""What the commands share: checked settings, plain errors and a telling exit status."""

import argparse
import asyncio
import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from scrapy.commands import ScrapyCommand
from scrapy.crawler import AsyncCrawlerProcess, Crawler
from scrapy.exceptions import UsageError as ScrapyUsageError
from scrapy.settings import BaseSettings
from scrapy.spiderloader import get_spider_loader
from scrapy.spiders import Spider

from crawler.commands.process import prepare_for_crawl
from crawler.config.checks import check_log_level, check_mappings, checked_settings
from crawler.config.options import check_connection_settings
from crawler.reporting.heartbeat import Heartbeat
from crawler.reporting.progress import ProgressLine
from crawler.reporting.summary import outage_error, seeds_error, summary
from crawler.spiders.web import WebSpider
from crawler.supervisor.channel import report
from indexlib.errors import FreshdexError, UsageError
from indexlib.maintenance.demo import discard_old_demo
from indexlib.terminal import printable
from pipelines.stages import store_failed


@contextmanager
def checking_options(command: ScrapyCommand, opts: argparse.Namespace) -> Iterator[None]:
    """Goes around Scrapy's `process_options`, and refuses a wrong setting."""
    assert command.settings is not None
    try:
        check_mappings(opts.set)
        yield
        check_log_level(command.settings)
        check_connection_settings(command.settings, checked_settings(command.settings))
    except UsageError as error:
        raise ScrapyUsageError(str(error), print_help=False) from None


@contextmanager
def reporting_errors(command: ScrapyCommand) -> Iterator[None]:
    """Turns our errors into one line and an exit status."""
    try:
        yield
    except FreshdexError as error:
        report.error = str(error)
        _say(f"error: {error}")
        command.exitcode = 2 if isinstance(error, UsageError) else 1


def find_spider(settings: BaseSettings, name: str) -> type[Spider]:
    """`web` is found even if the user's SPIDER_MODULES leaves ours out."""
    loader = get_spider_loader(settings)
    if name in loader.list():
        return loader.load(name)
    if name == WebSpider.name:
        return WebSpider
    raise UsageError(
        f"There is no spider {name}. To crawl a site, run: scrapy crawl web -a seeds=URL. "
        "For a spider of your own, add its module to SPIDER_MODULES."
    )


def store_nothing(command: ScrapyCommand, opts: argparse.Namespace) -> None:
    """Set a command up to look at single pages, with no corpus and no frontier."""
    assert command.settings is not None
    command.settings.set("ITEM_PIPELINES_BASE", {}, "cmdline")
    command.settings.set("ITEM_PIPELINES", {}, "cmdline")
    if opts.spider and issubclass(spider := find_spider(command.settings, opts.spider), WebSpider):
        command.settings.setdict(spider.custom_settings or {}, "spider")
        opts.spider = None


def run_spider(command: ScrapyCommand, crawler: Crawler, arguments: dict[str, str]) -> None:
    """Crawl to the end. Raises the FreshdexError that stopped the crawl, if one did."""
    process = command.crawler_process
    assert isinstance(process, AsyncCrawlerProcess)
    discard_old_demo(crawler.settings["DATA_DIR"])
    try:
        if issubclass(crawler.spidercls, WebSpider):
            _run_web_spider(process, crawler, arguments)
        else:
            _run_other_spider(process, crawler, arguments)
    except asyncio.CancelledError:
        _say("Stopped at once. Run the same command to resume.")


def _run_other_spider(
    process: AsyncCrawlerProcess, crawler: Crawler, arguments: dict[str, str]
) -> None:
    errors: list[FreshdexError] = []
    closing: list[asyncio.Task[None]] = []

    def stop(error: FreshdexError) -> None:
        errors.append(error)
        closing.append(asyncio.create_task(crawler.engine.close_spider_async(reason="failed")))

    crawler.signals.connect(stop, store_failed)
    task = process.crawl(crawler, **arguments)
    process.start()
    task.result()
    if errors:
        raise errors[0]


def _run_web_spider(
    process: AsyncCrawlerProcess, crawler: Crawler, arguments: dict[str, str]
) -> None:
    settings = crawler.settings
    # Scrapy filters in its handler, so a line for each URL would be made and thrown away.
    logging.getLogger("crawler").setLevel(settings["LOG_LEVEL"])
    prepare_for_crawl()
    with ProgressLine(crawler, sys.stderr), Heartbeat(crawler):
        task = process.crawl(crawler, **arguments)
        process.start()
    task.result()
    spider = crawler.spider
    assert isinstance(spider, WebSpider)
    if spider.status.error:
        raise spider.status.error
    outage = outage_error(spider)
    if not outage and (error := seeds_error(spider)):
        raise error
    if outage or settings.getbool("CRAWL_SUMMARY"):
        _say(summary(spider, with_next_step=settings.getbool("CRAWL_NEXT_STEP")))
    if outage:
        raise outage


def _say(text: str) -> None:
    print(printable(text, keep_lines=True), file=sys.stderr)
