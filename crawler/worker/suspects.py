"""Finds the URL that kills workers, by trying each suspect while nothing else is in flight."""

from crawler.frontier.contract import Count
from crawler.worker.visit import Visit

DEATHS_TO_SUSPECT = 2
MOST_TRIES_ALONE = 2


def is_suspect(visit: Visit) -> bool:
    return visit.lease.deaths >= DEATHS_TO_SUSPECT


def tries_alone(visit: Visit, add: int = 0, *, reset: bool = False) -> Count:
    return Count(f"alone {visit.url}", add, reset)
