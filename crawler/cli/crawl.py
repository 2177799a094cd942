"""`freshdex crawl`: `scrapy crawl web`, from any folder."""

import argparse
import os
import sys

from crawler.cli.scrapy_options import add_crawl_arguments, scrapy_words, seeds_of, use_our_settings


def configure(parser: argparse.ArgumentParser) -> None:
    add_crawl_arguments(parser)
    parser.add_argument(
        "-o",
        dest="feeds",
        action="append",
        default=[],
        metavar="FILE",
        help="also append each page to a Scrapy feed, such as pages.jsonl",
    )


def run(arguments: argparse.Namespace) -> int:
    settings = {"DATA_DIR": arguments.data, **dict(arguments.settings)}
    words = scrapy_words(seeds_of(arguments), dict(arguments.spider_arguments), settings)
    words += [word for feed in arguments.feeds for word in ("-o", feed)]
    use_our_settings()
    # Scrapy takes this process over, so that signals and the exit status are its own.
    os.execv(sys.executable, [sys.executable, "-P", "-m", "scrapy", *words])
