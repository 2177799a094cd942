"""Components that misbehave, for crawls to name in their settings."""

import os

from crawler.frontier.contract import FrontierAwayError
from crawler.frontier.local import LocalFrontier


class Fussy:
    def process_item(self, item):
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
