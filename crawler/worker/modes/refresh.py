"""mode=refresh: revisit every known URL once. One that was cut short goes on, within a day."""

import time
from collections.abc import Iterator
from itertools import islice

from crawler.frontier.contract import Step, Table, Task
from crawler.frontier.records import PageRecord
from crawler.policy.freshness import DAY
from crawler.worker.modes.discover import BATCH, REFRESH_BEGAN, Discover

_CLOCK_SKEW_SECONDS = 60.0  # between workers


class Refresh(Discover):
    def start(self) -> None:
        frontier, worker, now = self._client.frontier, self._client.worker, time.time()
        began_at = float(frontier.table(Table.CRAWL).get(REFRESH_BEGAN, 0))
        if not -_CLOCK_SKEW_SECONDS <= now - began_at <= DAY:
            began_at = now
            frontier.step(Step(worker, puts=[(Table.CRAWL, REFRESH_BEGAN, repr(now).encode())]))
        super().start()
        due = self._not_tried_since(began_at)
        while tasks := list(islice(due, BATCH)):
            frontier.step(Step(worker, revisits=tasks))

    def _not_tried_since(self, moment: float) -> Iterator[Task]:
        for url, encoded in self._client.frontier.records():
            record = PageRecord.decode(encoded)
            # A visit in the future was made before the clock was set back.
            is_due = not moment <= record.history.tried_at <= time.time() + _CLOCK_SKEW_SECONDS
            if is_due and not self._definition.refusal(url, record):
                yield self._revisit_now(url, record)
