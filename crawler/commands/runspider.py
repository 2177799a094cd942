"""`scrapy runspider`, which runs a spider from a file as `scrapy crawl` would."""

from argparse import Namespace
from pathlib import Path

from scrapy.commands import runspider
from scrapy.utils.spider import iter_spider_classes

from crawler.commands.running import checking_options, reporting_errors, run_spider
from indexlib.errors import UsageError


class Command(runspider.Command):
    def process_options(self, args: list[str], opts: Namespace) -> None:
        with checking_options(self, opts):
            super().process_options(args, opts)

    def run(self, args: list[str], opts: Namespace) -> None:
        with reporting_errors(self):
            if len(args) != 1 or not Path(args[0]).is_file():
                raise UsageError("Name one Python file that exists: scrapy runspider FILE.py")
            try:
                spiders = list(iter_spider_classes(runspider._import_file(args[0])))
            except (ImportError, ValueError) as error:
                raise UsageError(f"Can't import {args[0]}: {error}.") from None
            if not spiders:
                raise UsageError(f"{args[0]} has no spider. Define a Spider class with a name.")
            run_spider(self, self._create_crawler(spiders[-1]), opts.spargs)
