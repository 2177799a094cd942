"""`scrapy fetch`, which stores nothing, and exits with 1 if no response came."""

from argparse import Namespace

from scrapy.commands import fetch
from scrapy.http import Response

from crawler.commands.running import checking_options, store_nothing


class Command(fetch.Command):
    exitcode = 1

    def process_options(self, args: list[str], opts: Namespace) -> None:
        with checking_options(self, opts):
            super().process_options(args, opts)
            store_nothing(self, opts)

    def _print_response(self, response: Response, opts: Namespace) -> None:
        self.exitcode = 0
        super()._print_response(response, opts)
