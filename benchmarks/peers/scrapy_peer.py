"""A CrawlSpider with Scrapy's defaults that extracts each page's text.

python -m benchmarks.peers.scrapy_peer OUT.jsonl URL...
"""

import os
import re
import sys
from collections.abc import Iterator
from typing import Any

os.environ["TLDEXTRACT_PUBLIC_SUFFIX_LIST_URLS"] = ""

from scrapy.crawler import AsyncCrawlerProcess
from scrapy.http import HtmlResponse, Response
from scrapy.linkextractors import LinkExtractor
from scrapy.spiders import CrawlSpider, Rule


class TextSpider(CrawlSpider):
    name = "text"

    def __init__(self, seeds: list[str], **arguments: Any) -> None:
        links = LinkExtractor(allow=[f"^{re.escape(seed)}" for seed in seeds])
        self.start_urls = seeds
        self.rules = [Rule(links, callback="extract", follow=True)]
        super().__init__(**arguments)

    def extract(self, response: Response) -> Iterator[dict[str, str | None]]:
        if isinstance(response, HtmlResponse):
            pieces = response.xpath("//body//text()[not(parent::script or parent::style)]").getall()
            title = response.xpath("//title/text()").get()
            yield {"url": response.url, "title": title, "text": " ".join(pieces)}


def main() -> None:
    output, *seeds = sys.argv[1:]
    process = AsyncCrawlerProcess(
        {
            "FEEDS": {output: {"format": "jsonlines"}},
            "LOG_LEVEL": "ERROR",
            "TELNETCONSOLE_ENABLED": False,
            "REMOTE_CONTROL_ENABLED": False,
        }
    )
    process.crawl(TextSpider, seeds=seeds)
    process.start()


if __name__ == "__main__":
    main()
