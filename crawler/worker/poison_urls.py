"""Finds a URL that kills workers, by trying each suspect while nothing else is in flight."""

from crawler.frontier.contract import Count
from crawler.worker.visit import Visit

_DEATHS_TO_SUSPECT = 2
MOST_TRIES_ALONE = 2


def may_be_poison(visit: Visit) -> bool:
    return visit.lease.deaths >= _DEATHS_TO_SUSPECT


def tries_alone(visit: Visit, add: int = 0, *, reset: bool = False) -> Count:
    """The frontier's counter of the times that the URL was tried alone, and no worker survived."""
    return Count(f"alone {visit.url}", add, reset)
