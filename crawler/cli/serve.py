"""`freshdex serve`: indexlib's command, with the crawl in view of the operator's pages."""

import argparse

from crawler.cli.crawl_view import StoredCrawl
from indexlib.cli import serve

configure = serve.configure


def run(arguments: argparse.Namespace) -> int:
    return serve.run(arguments, StoredCrawl(arguments.data))
