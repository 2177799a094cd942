"""`scrapy crawl`, with a progress line, a summary, plain errors and a telling exit status."""

from argparse import Namespace

from scrapy.commands import crawl

from crawler.commands.running import checking_options, find_spider, reporting_errors, run_spider
from indexlib.errors import UsageError


class Command(crawl.Command):
    def process_options(self, args: list[str], opts: Namespace) -> None:
        with checking_options(self, opts):
            super().process_options(args, opts)

    def run(self, args: list[str], opts: Namespace) -> None:
        assert self.settings is not None
        with reporting_errors(self):
            if len(args) != 1:
                raise UsageError("The command is: scrapy crawl web -a seeds=URL [-s NAME=VALUE]...")
            run_spider(self, self._create_crawler(find_spider(self.settings, args[0])), opts.spargs)
