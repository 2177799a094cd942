"""A run: the time for which at least one worker is on a crawl."""

import json
from dataclasses import asdict
from typing import NamedTuple

from crawler.config.options import Options
from crawler.frontier.contract import Step, Table
from crawler.policy.politeness import Politeness
from crawler.worker.frontier_client import FrontierClient

_ENTRY = "run"


class Run(NamedTuple):
    """What the workers of one run agree on."""

    started_at: float  # on the frontier's clock
    mode: str
    politeness: Politeness
    is_ours: bool  # this worker started it

    def save(self, step: Step) -> None:
        fields = [self.started_at, self.mode, asdict(self.politeness)]
        step.puts.append((Table.CRAWL, _ENTRY, json.dumps(fields).encode()))


def start_or_join_run(client: FrontierClient, options: Options) -> Run:
    """A worker that joins others takes over their mode and pace, unless it is given its own."""
    frontier = client.frontier
    current = frontier.table(Table.CRAWL).get(_ENTRY)
    if not current or not frontier.status(hosts=0).workers:
        run = Run(frontier.now(), options.mode or "discover", options.politeness, is_ours=True)
        run.save(client.pending)
        return run
    started_at, mode, politeness = json.loads(current)
    pace = options.politeness if options.has_own_pace else Politeness(**politeness)
    # Our view of the frontier's clock may be behind the first worker's.
    return Run(min(started_at, frontier.now()), options.mode or mode, pace, is_ours=False)
