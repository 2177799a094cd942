"""An item pipeline that stands in for a page which crashes the interpreter."""

import os

from pipelines.items import PageItem


class DieOnPageFour:
    def process_item(self, item: PageItem) -> PageItem:
        if (item.url or "").endswith("/4"):
            os._exit(9)
        return item
