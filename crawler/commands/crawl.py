"""`scrapy crawl`, with a progress line, a summary, plain errors and a telling exit status."""

import argparse
import asyncio
import gc
import logging
import sys

import pyarrow as pa
from scrapy.commands import crawl as scrapy_crawl
from scrapy.crawler import AsyncCrawlerProcess, Crawler
from scrapy.exceptions import UsageError as ScrapyUsageError

from crawler.config.checks import check_log_level, check_mappings
from crawler.reporting.progress import ProgressLine
from crawler.reporting.summary import outage_error, seeds_error, summary
from crawler.spiders.web import WebSpider
from indexlib.errors import FreshdexError, UsageError
from indexlib.maintenance.demo import discard_old_demo
from indexlib.terminal import printable


class Command(scrapy_crawl.Command):
    def process_options(self, args: list[str], opts: argparse.Namespace) -> None:
        assert self.settings is not None
        try:
            check_mappings(opts.set)
            super().process_options(args, opts)
            check_log_level(self.settings)
        except UsageError as error:
            raise ScrapyUsageError(str(error), print_help=False) from None

    def run(self, args: list[str], opts: argparse.Namespace) -> None:
        try:
            if args != [WebSpider.name]:
                raise UsageError("The command is: scrapy crawl web -a seeds=URL [-s NAME=VALUE]...")
            self._crawl(self._create_crawler(WebSpider), opts.spargs)
        except FreshdexError as error:
            _say(f"error: {error}")
            self.exitcode = 2 if isinstance(error, UsageError) else 1

    def _crawl(self, crawler: Crawler, arguments: dict[str, str]) -> None:
        process, settings = self.crawler_process, crawler.settings
        assert isinstance(process, AsyncCrawlerProcess)
        if settings["DATA_DIR"]:
            discard_old_demo(settings["DATA_DIR"])
        # Scrapy filters in its handler, so a line for each URL would be made and thrown away.
        logging.getLogger("crawler").setLevel(settings["LOG_LEVEL"])
        # A crawl makes few cycles and a great many short-lived objects.
        gc.freeze()
        gc.set_threshold(20_000, 10, 20)
        # Arrow's own allocator gives its memory back after each chunk, and faults it in again.
        pa.set_memory_pool(pa.system_memory_pool())
        with ProgressLine(crawler, sys.stderr):
            task = process.crawl(crawler, **arguments)
            process.start()
        try:
            task.result()
        except asyncio.CancelledError:
            _say("Stopped at once. Run the same command to resume.")
            return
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
