"""Brings the frontier in line with the sources: when a worker joins, and after each edit."""

import logging
import socket
from contextlib import closing
from copy import copy
from dataclasses import dataclass

from crawler.config.options import Options
from crawler.frontier import rebuild
from crawler.frontier.contract import (
    NEEDS_REBUILD,
    Fate,
    FrontierOptions,
    Settlement,
    Step,
    Table,
    Task,
)
from crawler.frontier.definition import FORMAT_VERSION, Definition, load_definition
from crawler.frontier.local import LocalFrontier
from crawler.frontier.records import LISTINGS, UNSETTLED, PageRecord, UrlMeta
from crawler.policy.changes import digest_of_rules, widened, with_changed_sign_in
from crawler.sources.source_file import SourceFile
from crawler.worker.discovery import Discovery
from crawler.worker.frontier_client import FrontierClient
from crawler.worker.pending_acks import PendingAcks
from crawler.worker.robots_cache import RobotsCache
from crawler.worker.run import Run
from crawler.worker.stats import CrawlStats
from indexlib.corpus.folders import list_chunks
from indexlib.errors import UsageError
from indexlib.storage import open_store

logger = logging.getLogger(__name__)

_REBUILDING = "The frontier has lost data. Rebuilding it from the corpus."


@dataclass
class Startup:
    options: Options
    run: Run
    definition: Definition  # the one that the worker's parts share
    file: SourceFile
    client: FrontierClient
    acks: PendingAcks
    discovery: Discovery
    robots: RobotsCache
    stats: CrawlStats

    def __post_init__(self) -> None:
        self._store = store = open_store(self.options.data)
        # In Table.CRAWL: a digest of the rules by which this corpus's links have been queued.
        self._links_entry = "links"
        if self.options.has_shared_frontier:
            machine = socket.gethostname() if store.is_local else ""
            place = self.options.data.resolve() if store.is_local else store.describe("")
            self._links_entry += f" {machine}:{place}"
        self._widened_at: int | None = None  # the sequence at which the rules last widened
        self._applied = Definition()  # what the frontier was last brought in line with

    @property
    def has_links_to_queue(self) -> bool:
        return self._widened_at is not None

    def join(self) -> None:
        options, definition = self.options, self.definition
        self.file.join(self.client.frontier)
        stored = load_definition(self.client.frontier)
        self._update_records(stored.format or FORMAT_VERSION)
        if stored.needs_rebuild:
            logger.warning(_REBUILDING)
        # A crawl that moves to a shared frontier keeps what it has learnt.
        if stored.format is None and options.has_shared_frontier and options.mode != "walk":
            with closing(LocalFrontier(FrontierOptions(options.data, read_only=True))) as local:
                definition.adopt(load_definition(local), {})
        self._applied = stored
        self._update(stored, is_lost=stored.needs_rebuild)
        if not definition.sources:
            self._take_pushed_seeds()
        if not definition.sources and self.run.mode != "watch":
            raise UsageError(
                "There are no seeds, and no earlier crawl to resume. Say where to start: "
                "scrapy crawl web -a seeds=https://example.org/ (or -a seeds=FILE, a URL a line)."
            )
        self.stats.seeds = {seed.url for seed in options.seeds} or set(definition.scope.seeds)

    def reload_definition(self) -> bool:
        """Follow an edit, or another worker's change. Returns whether the frontier was rebuilt."""
        stored = load_definition(self.client.frontier)
        is_lost = stored.needs_rebuild or stored.format is None
        if is_lost:
            logger.warning(_REBUILDING)
            self.run.save(self.client.pending)
        self._update(stored, is_lost=is_lost)
        self.client.is_definition_outdated = False
        return is_lost

    def queue_stored_links(self) -> None:
        """Queue the links that wider rules let in, once the rows from before then are durable."""
        if self._widened_at is not None and self.acks.is_durable_before(self._widened_at):
            client = self.client
            if self._has_corpus():
                data, wants = self.options.data, self.discovery.wants
                rebuild.queue_links(client.frontier, client.worker, data, wants)
            client.frontier.wake()  # URLs that the rules refused while they were queued
            self._widened_at = None
            self._note_links_are_queued()

    def _update(self, stored: Definition, *, is_lost: bool) -> None:
        # The frontier may go away at any call, so the next step is written only at the end.
        definition, before = self.definition, self._applied
        known = stored.sources if stored.format == FORMAT_VERSION else before.sources or None
        definition.adopt(stored, self.file.sources(known))
        self.discovery.forget()
        seeds, revisits = [], []
        if has_changed := is_lost or definition.sources is not before.sources:
            seeds = [u for u in definition.scope.seeds if is_lost or u not in stored.scope.seeds]
            revisits = self._catch_up(stored, seeds, is_empty=is_lost or stored.format is None)
        step = self.client.pending
        self.file.mark_merged(step)
        step.revisits += revisits
        definition.save(stored, step)
        self.discovery.add_seeds(seeds)
        if has_changed and not self.has_links_to_queue:
            self._note_links_are_queued()
        if is_lost:
            self._finish_rebuilding()
        self._applied = copy(definition)

    def _catch_up(self, stored: Definition, seeds: list[str], *, is_empty: bool) -> list[Task]:
        """See to what was stored before the sources changed, and give the revisits it needs."""
        client, before, revisits = self.client, self._applied, []
        asked = Step(client.worker, gets=[(Table.CRAWL, self._links_entry)], lookups=seeds)
        reply = client.frontier.step(asked)
        if seeds and (is_empty or any(reply.seen)):
            revisits += self._seeds_to_fetch_again(seeds)
        if not is_empty:
            revisits += self._pages_to_fetch_again(stored)
        if (is_empty or reply.values[0] is None) and self._has_corpus():
            rebuild.rebuild(client.frontier, client.worker, self.options.data, self.discovery.wants)
        if not is_empty and (
            reply.values[0] not in (None, self._digest(before))
            or any(reply.seen)
            or widened(before.scope, self.definition.scope)
        ):
            self._widened_at = self.acks.next_sequence()
        self.discovery.check_depths()
        return revisits

    def _seeds_to_fetch_again(self, seeds: list[str]) -> list[Task]:
        """A new seed may have been fetched as a mere page, whose redirect widens no scope."""
        landed = self._recover_roots(seeds)
        return [UrlMeta(seed=url, afresh=True).task(url) for url in seeds if url not in landed]

    def _pages_to_fetch_again(self, stored: Definition) -> list[Task]:
        """What a sitemap listed is not kept. And a login changes what each page shows."""
        definition, tasks = self.definition, []
        wider = widened(stored.scope, definition.scope)
        signed_in = with_changed_sign_in(stored.sources, definition.sources)
        for url, encoded in self.client.frontier.records() if wider or signed_in else ():
            record = PageRecord.decode(encoded)
            if (record.kind in LISTINGS or signed_in) and (
                source := definition.source_of(url, record)
            ):
                served = {source.name, *(s.name for s in definition.scope.sources_on_site(url))}
                if source.name in signed_in or (record.kind in LISTINGS and served & wider):
                    tasks.append(record.revisit(url, afresh=True))
        return tasks

    def _recover_roots(self, seeds: list[str]) -> set[str]:
        """Add the roots that the corpus shows. Gives the seeds that it has the pages of."""
        landings = rebuild.roots_of_seeds(self.options.data, seeds) if self._has_corpus() else {}
        for seed, roots in landings.items():
            for root in roots:
                self.definition.add_root(root, seed, self.client.pending)
        return set(landings)

    def _note_links_are_queued(self) -> None:
        self.client.pending.puts.append(
            (Table.CRAWL, self._links_entry, self._digest(self.definition))
        )

    def _digest(self, definition: Definition) -> bytes:
        return b"%s %d" % (digest_of_rules(definition.sources), self.options.max_depth)

    def _update_records(self, stored_format: int) -> None:
        """Bring up to date the records that dead workers left behind, and those of format 1."""
        frontier = self.client.frontier
        living = {UNSETTLED + worker.name for worker in frontier.status(hosts=0).workers}
        entries = frontier.table(Table.CRAWL)
        left = [name for name in entries if name.startswith(UNSETTLED) and name not in living]
        sequences = [0] if stored_format < FORMAT_VERSION else [int(entries[name]) for name in left]
        if sequences and self._has_corpus():
            rebuild.update_records(frontier, self.client.worker, self.options.data, min(sequences))
        self.client.pending.puts += [(Table.CRAWL, name, None) for name in left]

    def _take_pushed_seeds(self) -> None:
        """With no sources, seeds may be waiting in a shared frontier's start-URL key."""
        client = self.client
        reply = client.step(take=1)
        client.pending.settlements += [Settlement(lease, Fate.REQUEUED) for lease in reply.leases]
        self.file.add_pushed_seeds(reply.seeds)
        self.file.was_edited(look_now=True)
        self.reload_definition()

    def _finish_rebuilding(self) -> None:
        """The corpus doesn't show sitemaps that were only queued. Visiting each seed finds them."""
        step = self.client.pending
        self.robots.expire_all()
        step.revisits += [UrlMeta(seed=url).task(url) for url in self.definition.scope.seeds]
        step.puts.append((Table.CRAWL, NEEDS_REBUILD, None))

    def _has_corpus(self) -> bool:
        return self.options.mode != "walk" and bool(list_chunks(self._store))
