"""`scrapy shell`, which stores nothing."""

from argparse import Namespace

from scrapy.commands import shell

from crawler.commands.running import checking_options, store_nothing


class Command(shell.Command):
    def process_options(self, args: list[str], opts: Namespace) -> None:
        with checking_options(self, opts):
            super().process_options(args, opts)
            store_nothing(self, opts)
