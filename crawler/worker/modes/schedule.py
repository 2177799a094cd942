"""The planning worker's rounds: it hands out one plan's revisits while it makes the next.

Fetching shares the thread, so the frontier is read a slice at a time, and a large plan is worked
out in another thread.
"""

import math
from collections.abc import Generator, Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np

from crawler.frontier.contract import Count, Frontier, Step, Table, Task
from crawler.frontier.records import WITNESS_REQUESTS
from crawler.policy.freshness import RevisitSettings
from crawler.policy.freshness.estimation import Rows
from crawler.policy.freshness.hints import HintJudge
from crawler.policy.freshness.model import Floats
from crawler.worker.modes.known_pages import KnownPages, TermsOf
from crawler.worker.modes.planning import Plan, PlanMaker, Reading
from crawler.worker.modes.slices import BETWEEN_SLICES, in_thread

_HINTS_PER_TICK = 1_000
_REVISITS_PER_TICK = 500
_MOST_PAGES_WITHOUT_THREAD = 1_000
_CATCH_UP_SECONDS = 1.0  # budget that was left unspent for longer than this is forfeited
_PLANS_PER_DEADLINE = 4
_SHORTEST_PLAN = 0.1
# Both are multiples of the time that the last plan took.
_HEAD_START, _SHORTEST_ROUND = 2, 4


@dataclass
class _Queue:
    """Rows of KnownPages, in the order in which they fall due."""

    rows: Rows = field(default_factory=lambda: np.zeros(0, np.int64))
    due: Floats = field(default_factory=lambda: np.zeros(0))

    @property
    def next_at(self) -> float:
        return float(self.due[0]) if len(self.due) else math.inf

    def take(self, now: float) -> "_Queue":
        count = np.searchsorted(self.due[:_REVISITS_PER_TICK], now, side="right")
        taken = _Queue(self.rows[:count], self.due[:count])
        self.rows, self.due = self.rows[count:], self.due[count:]
        return taken


class Schedule:
    def __init__(
        self,
        frontier: Frontier,
        worker: str,
        settings: RevisitSettings,
        terms_of: TermsOf,
        ranked_data: Path | None,
    ) -> None:
        self._frontier = frontier
        self._worker = worker
        self._known = KnownPages(terms_of)
        self._maker = PlanMaker(self._known, settings, ranked_data)
        self._judge = HintJudge()
        self._round, self._deadlines = _Queue(), _Queue()
        self._planning: Iterator[float] | None = None
        self._newly_sent: list[int] = []  # since the plan under way took its copy of the pages
        self._witness_requests: int | None = None
        self._now = self._last_slot = self._plan_at = -math.inf
        self._began_at = math.inf
        self._planning_seconds = 0.0

    def tick(self, now: float) -> tuple[list[Task], float]:
        """The revisits that are due, and when to call again."""
        self._now, tasks = now, self._take_due(now)
        pause = self._plan_on() if now >= self._plan_at else None
        if pause is None:
            tasks += self._take_due(now)
        plan_at = self._plan_at if pause is None else now + pause
        return tasks, min(self._round.next_at, self._deadlines.next_at, plan_at)

    def _take_due(self, now: float) -> list[Task]:
        if now < min(self._round.next_at, self._deadlines.next_at):
            return []
        paid = self._round.take(now)
        self._last_slot = float(paid.due.max(initial=self._last_slot))
        rows = [*self._deadlines.take(now).rows.tolist(), *paid.rows.tolist()]
        self._newly_sent += rows if self._planning else ()
        return [self._known.send(row, now) for row in rows]

    def _plan_on(self) -> float | None:
        """Do one slice of planning. Gives the seconds until the next, or None after the last."""
        # An outage of the frontier ends the planning, which then starts afresh.
        planning, self._planning = self._planning or self._plan(), None
        pause = next(planning, None)
        self._planning = None if pause is None else planning
        return pause

    def _plan(self) -> Iterator[float]:
        began_at = self._now
        yield from (BETWEEN_SLICES for _ in self._known.read(self._frontier.records()))
        hinted = yield from self._read_hints()
        seconds = max(self._now - began_at, self._planning_seconds)
        reading = Reading(began_at, self._now, hinted, self._last_slot, _SHORTEST_ROUND * seconds)
        self._newly_sent = []
        if len(self._known.urls) <= _MOST_PAGES_WITHOUT_THREAD:
            plan = self._maker.plan(reading)
        else:
            plan = yield from in_thread(partial(self._maker.plan, reading))
        self._planning_seconds = self._now - began_at
        self._adopt(plan, self._now)

    def _adopt(self, plan: Plan, now: float) -> None:
        """The plan takes the last one's place, less the revisits that were sent meanwhile."""
        if now < self._began_at:
            self._began_at, self._last_slot = now, plan.last_tried_at
        earliest = now - _CATCH_UP_SECONDS
        if witnesses := self._new_witness_requests():  # they are paid for out of the budget
            self._last_slot = max(self._last_slot, earliest) + witnesses * plan.spacing
        start = max(self._last_slot + plan.spacing, earliest)
        rows = plan.round.pages[~np.isin(plan.round.pages, self._newly_sent)]
        self._round = _Queue(rows, start + plan.round.due[: len(rows)])
        ends_at = start + np.append(plan.round.due, plan.round.ends_at)[len(rows)]
        is_left = ~np.isin(plan.deadline_rows, self._newly_sent)
        self._deadlines = _Queue(plan.deadline_rows[is_left], plan.deadlines[is_left])
        ready_at = min(float(ends_at), now + plan.shortest_deadline / _PLANS_PER_DEADLINE)
        plan_at = max(ready_at - _HEAD_START * self._planning_seconds, now + _SHORTEST_PLAN)
        # A young crawl grows fast, so no plan is kept for longer than the watch has run.
        self._plan_at = min(plan_at, now + max(now - self._began_at, 1.0))

    def _new_witness_requests(self) -> int:
        (total,) = self._frontier.step(Step(self._worker, counts=[Count(WITNESS_REQUESTS)])).counts
        earlier, self._witness_requests = self._witness_requests, total
        return 0 if earlier is None else max(total - earlier, 0)

    def _read_hints(self) -> Generator[float, None, list[int]]:
        """The rows with a hint worth following. The other hints are deleted."""
        hinted, hints = [], self._frontier.entries(Table.HINTS)
        while batch := list(islice(hints, _HINTS_PER_TICK)):
            step = Step(self._worker)
            for url, modified_at in batch:
                page = self._known.find(url)
                if page and self._judge.believes(url, float(modified_at), page[1]):
                    hinted.append(page[0])
                else:
                    step.puts.append((Table.HINTS, url, None))
            if step.puts:
                self._frontier.step(step)
            if len(batch) == _HINTS_PER_TICK:
                yield BETWEEN_SLICES
        return hinted
