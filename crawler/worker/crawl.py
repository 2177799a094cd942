"""The parts of one crawl process, put together. The spider owns it, and Scrapy's parts find it."""

import asyncio
import logging
import resource
import tempfile
import time
from collections.abc import Mapping
from contextlib import ExitStack, suppress

from scrapy import Request
from scrapy.crawler import Crawler

from crawler.definition import Definition
from crawler.frontier.contract import Fate, Frontier, FrontierAwayError, Lease
from crawler.frontier.opening import open_frontier
from crawler.options import Options
from crawler.outcomes import Outcome
from crawler.policy.addresses import Zone
from crawler.policy.scope import host_of
from crawler.worker import joining
from crawler.worker.asking import WitnessAsker
from crawler.worker.discovery import Discovery
from crawler.worker.hosts import Hosts
from crawler.worker.ledger import Ledger
from crawler.worker.modes import MODES
from crawler.worker.origins import Origins
from crawler.worker.outages import Outages
from crawler.worker.reading import Reader
from crawler.worker.session import Session
from crawler.worker.suspects import tries_alone
from crawler.worker.tally import Tally
from crawler.worker.visit import Exchange, Verdict, Visit, trip_of
from crawler.worker.walking import WalkDiscovery
from crawler.worker.witnesses import Witnesses
from indexlib.corpus.sequence import RecordClock
from indexlib.corpus.writer import FetchWriter
from indexlib.errors import FreshdexError
from indexlib.storage.store import open_store
from indexlib.takedowns.log import Takedowns
from pipelines.stages import converter_of

logger = logging.getLogger(__name__)

_LOG_CHUNK_SECONDS = 30.0
_FIRST_RETRY_PAUSE = 0.1
_OPEN_FILES = 65_536


class Crawl:
    def __init__(self, crawler: Crawler, arguments: Mapping[str, str]) -> None:
        self.crawler = crawler
        self.options = Options.read(arguments, crawler.settings)
        self.is_walk = self.options.mode == "walk"
        self.converter = converter_of(crawler)
        self.tally = Tally()
        self.definition = Definition()
        self.seeds_of_run: set[str] = set()
        self.error: Exception | None = None
        self.end_reason: str | None = None
        self.is_open = False
        self._resources = ExitStack()
        self._ending: asyncio.Task[None] | None = None

    def open(self) -> None:
        """Join the crawl. Whatever can be refused without the frontier has been by now."""
        _allow_many_open_files()
        lease_seconds = self.crawler.settings.getfloat("FRONTIER_LEASE_SECONDS")
        self.session = Session(self._open_frontier(), lease_seconds)
        self._resources.callback(self._leave)
        log = FetchWriter(self.options.data, max_seconds=_LOG_CHUNK_SECONDS)
        self.ledger = Ledger(
            self.session, log, self.tally, RecordClock(open_store(self.options.data))
        )
        self.takedowns = Takedowns(self.options.data)
        self.run = joining.start_or_join_run(self)
        self.hosts = Hosts(self.session, self.run.politeness, self.is_stopping)
        self.origins = Origins(self)
        witnesses = Witnesses(self.session.frontier.records, self._source_of)
        self.outages = Outages(
            witnesses,
            WitnessAsker(self),
            self._source_of,
            self.ledger.revisit,
            self.options.longest_outage,
        )
        self.reader = Reader(self)
        self.discovery = WalkDiscovery(self) if self.is_walk else Discovery(self)
        self.mode = MODES[self.run.mode](self)
        joining.catch_up_with_corpus(self)
        joining.define(self)
        self.ledger.mark_unsettled_rows()
        self.session.step()
        self.mode.start()
        self.is_open = True

    def close(self) -> None:
        self._resources.close()

    def begin(self, lease: Lease) -> Visit:
        visit = Visit.of(lease, self.session.epoch)
        url, note = visit.url, visit.note
        if visit.record and note.afresh and not note.seed:
            note = note._replace(depth=visit.record.depth, category=visit.record.category)
        if url in self.definition.seeds:
            note = note._replace(seed=note.seed or url, depth=0)
        category = self.definition.category_of(url)
        visit.note = note._replace(category=category) if category else note
        self.hosts.enter(visit)
        return visit

    def conclude(self, visit: Visit, exchange: Exchange | None, verdict: Verdict) -> None:
        """Act on a verdict. The connection is kept until a page has passed the pipelines."""
        self.discovery.follow(visit, verdict)
        self.ledger.log(visit.url, visit.note, exchange, verdict)
        self.tally.count_page(visit, verdict)
        self.ledger.settle(visit, verdict, at_once=self.is_walk)
        if verdict.record and verdict.fate is Fate.FINISHED:
            self.outages.note(visit, verdict.record)
        if verdict.row is None or verdict.row.deleted:
            is_retry = verdict.outcome is Outcome.RETRIED
            self.release(visit, _FIRST_RETRY_PAUSE * 4**visit.note.attempt if is_retry else 0.0)

    def release(self, visit: Visit, pause: float = 0.0) -> None:
        if visit.is_alone:
            self.session.pending.counts.append(tries_alone(visit, reset=True))
        self.hosts.leave(visit, min(pause, 2.0))

    def hand_back(self, visit: Visit) -> None:
        self.release(visit)
        self.ledger.hand_back(visit)

    def lose_row(self, visit: Visit, verdict: Verdict) -> None:
        """A pipeline has dropped the visit's page, or failed on it."""
        self.tally.outcomes[Outcome.STORED] -= self.tally.outcomes[Outcome.STORED] > 0
        self.release(visit)
        self.ledger.row_lost(visit, verdict)

    def tokens(self) -> list[int]:
        """Of all the leases that this worker knows it has."""
        return [visit.lease.token for visit in self.hosts.visits] + self.ledger.tokens

    def tick(self) -> float:
        """Do what is due before a step, and say in how many seconds more will be."""
        self.ledger.flush_if_due()
        now = time.monotonic()
        return self.mode.tick(now) - now

    def reason_to_postpone(self, visit: Visit) -> str | None:
        now = self.session.frontier.now()
        return self.hosts.pace(visit).reason_to_postpone(now, self.run.started_at)

    def seed_hosts(self, request: Request) -> set[str]:
        """The hosts of the seeds that led to a request. They decide where it may connect to."""
        provenance, trip = self.definition.provenance, trip_of(request)
        if trip is None:  # a user's own component has chosen the URL
            seeds = [request.url] if self.definition.scope.kind != "web" else []
            seeds += provenance.seeds_of_site(request.url)
        else:
            url, seed = trip.visit.url, trip.visit.note.seed
            is_page = request.url == (trip.visit.note.address or url)
            seeds = provenance.seeds_of_page(url) if is_page else provenance.seeds_of_site(url)
            seeds += [seed] if seed else []
            for origin in self.definition.sitemaps.get(url, ()):
                seeds += provenance.seeds_of_site(origin)
        return {host_of(seed).strip("[]") for seed in seeds}

    def first_zone(self, host: str, zone: Zone) -> Zone:
        return self.definition.first_zone(host, zone, self.session.pending)

    def is_stopping(self) -> bool:
        return self._ending is not None or not self.crawler.crawling

    def end(self, reason: str) -> None:
        if self._ending is None:
            self._ending = asyncio.create_task(
                self.crawler.engine.close_spider_async(reason=reason)
            )

    def fail(self, error: Exception) -> None:
        self.error = self.error or error
        self.session.stop_answering()
        self.end("failed")

    def _source_of(self, url: str) -> str:
        return self.definition.scope.source_of(url)

    def _open_frontier(self) -> Frontier:
        settings = self.crawler.settings.copy_to_dict()
        if self.is_walk:
            folder = self._resources.enter_context(tempfile.TemporaryDirectory())
            settings |= {"DATA_DIR": folder, "FRONTIER": None, "REDIS_URL": None}
        frontier = open_frontier(settings)
        self._resources.callback(frontier.close)
        return frontier

    def _leave(self) -> None:
        # Its leases lapse by themselves if the frontier can't be told.
        with suppress(FrontierAwayError if self.error is None else FreshdexError):
            self.session.frontier.leave(self.session.worker)


def _allow_many_open_files() -> None:
    """Each host that was lately asked keeps a connection open."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    for wanted in (_OPEN_FILES, 10_240):
        with suppress(ValueError, OSError):
            wanted = wanted if hard == resource.RLIM_INFINITY else min(wanted, hard)
            resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, wanted), hard))
            return
