"""Sends Scrapy's signals on paths that are too busy to pay for one that nobody receives."""

from typing import Any

from pydispatch.dispatcher import getAllReceivers
from scrapy.crawler import Crawler
from twisted.python.failure import Failure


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
