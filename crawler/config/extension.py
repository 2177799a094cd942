"""The extension that checks and completes the settings, whichever spider or command runs."""

from typing import Self

from scrapy.crawler import Crawler

from crawler.config.checks import checked_settings
from crawler.config.options import check_connection_settings, download_handlers
from pipelines.items import FEED_FIELDS


class ProjectSetup:
    """Scrapy builds extensions after it has set its own handlers, and before settings freeze."""

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        settings = crawler.settings
        typed = checked_settings(settings)
        check_connection_settings(settings, typed)
        settings.set("DOWNLOAD_HANDLERS", download_handlers(settings), "cmdline")
        settings.set("DATA_DIR", str(typed.data_folder), "cmdline")
        yields_only_pages = getattr(crawler.spidercls, "yields_only_pages", False)
        if not yields_only_pages and settings["FEED_EXPORT_FIELDS"] == FEED_FIELDS:
            settings.set("FEED_EXPORT_FIELDS", None, "project")
        return cls()
