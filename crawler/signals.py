"""Sends Scrapy's signals on paths that are too busy to pay for one that nobody receives."""

from typing import Any, Self

from pydispatch.dispatcher import getAllReceivers
from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.robotstxt import RobotParser
from scrapy.utils.python import to_unicode
from twisted.python.failure import Failure

from crawler.policy.robots import Robots
from pipelines.robot_name import product_token


def has_receivers(crawler: Crawler, signal: object) -> bool:
    return next(getAllReceivers(crawler.signals.sender, signal), None) is not None


def send(
    crawler: Crawler,
    signal: object,
    expected: tuple[type[Exception], ...] = (),
    **arguments: Any,
) -> list[BaseException]:
    """Send a signal, and return the `expected` exceptions that its receivers raised."""
    if not has_receivers(crawler, signal):
        return []
    answers = crawler.signals.send_catch_log(
        signal, spider=crawler.spider, dont_log=expected, **arguments
    )
    raised = (answer.value for _, answer in answers if isinstance(answer, Failure))
    return [error for error in raised if isinstance(error, expected)]


def send_robots_parsed(crawler: Crawler, body: bytes, request: Request) -> None:
    send(crawler, signals.robots_parsed, robotparser=_RobotParser(body), request=request)


class _RobotParser(RobotParser):
    """Our reading of a robots.txt, with the interface that Scrapy's receivers expect."""

    def __init__(self, body: bytes) -> None:
        self._body = body

    @classmethod
    def from_crawler(cls, crawler: Crawler, robotstxt_body: bytes) -> Self:
        return cls(robotstxt_body)

    def allowed(self, url: str | bytes, user_agent: str | bytes) -> bool:
        return self._rules_for(user_agent).allows(to_unicode(url))

    def crawl_delay(self, user_agent: str | bytes) -> float | None:
        return self._rules_for(user_agent).crawl_delay or None

    def _rules_for(self, user_agent: str | bytes) -> Robots:
        return Robots.parse(self._body, product_token(to_unicode(user_agent)))
