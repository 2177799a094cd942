"""Components that a user might write, for crawls to name in their settings."""

import os

from scrapy.exceptions import DropItem
from scrapy.http import Response

from crawler.frontier.contract import FrontierAwayError
from crawler.frontier.local import LocalFrontier


def no_drafts(url):
    return "draft" not in url


class MemoHandler:
    """The scheme memo://, whose first page links to a second."""

    lazy = True

    async def download_request(self, request):
        body = f'<title>Memo</title><p>A memo kept at {request.url}</p><a href="second">next</a>'
        return Response(request.url, headers={"Content-Type": "text/html"}, body=body.encode())

    async def close(self):
        pass


class Fussy:
    def process_item(self, item):
        if item.title == "drop":
            raise DropItem("not wanted")
        if item.title == "break":
            raise RuntimeError("broken on purpose")
        if item.title == "poison":
            os._exit(9)
        return item


class FlakyFrontier(LocalFrontier):
    """Is away now and then: once before a step takes effect, once after."""

    takes = 0

    def step(self, step):
        self.takes += bool(step.take)
        if step.take and self.takes == 4:
            raise FrontierAwayError("The frontier is away.")
        reply = super().step(step)
        if reply.leases and self.takes > 8 and not hasattr(self, "lost"):
            self.lost = reply
            raise FrontierAwayError("The frontier's answer was lost.")
        return reply
