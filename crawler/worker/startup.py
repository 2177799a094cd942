"""Loads the crawl's definition when a worker joins, and rebuilds what the frontier has lost."""

import logging
from contextlib import closing
from dataclasses import dataclass, replace

from crawler.config.options import Options
from crawler.config.seeds import Seed
from crawler.frontier import rebuild
from crawler.frontier.contract import NEEDS_REBUILD, FrontierOptions, Table
from crawler.frontier.definition import FORMAT_VERSION, Definition, load_definition
from crawler.frontier.local import LocalFrontier
from crawler.frontier.records import UNSETTLED, UrlMeta
from crawler.worker.discovery import Discovery
from crawler.worker.frontier_client import FrontierClient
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
    client: FrontierClient
    discovery: Discovery
    robots: RobotsCache
    stats: CrawlStats

    def join(self) -> None:
        """Add this run's seeds and rules to those of earlier runs."""
        options, definition = self.options, self.definition
        stored = load_definition(self.client.frontier)
        self._update_records(stored.format)
        earlier = stored if stored.seeds else self._definition_in_data_folder()
        is_empty = not stored.seeds or stored.needs_rebuild
        if stored.needs_rebuild:
            logger.warning(_REBUILDING)
        rules = earlier.rules | options.rules
        if self.run.is_ours or options.max_depth:
            rules["depth"] = str(options.max_depth)
        is_wider = bool(stored.seeds) and (rules != stored.rules or _widens(options.seeds, stored))
        is_changed = not stored.seeds or rules != stored.rules or stored.format < FORMAT_VERSION
        definition.adopt(replace(earlier, rules=rules))
        known = [Seed(*seed) for seed in earlier.seeds.items()] if is_empty else []
        if not definition.seeds and not options.seeds:
            self._take_pushed_seeds()
        # New seeds go first, so that the stored links are judged by the whole scope.
        for seed in options.seeds:
            definition.scope.add_root(seed.url)
        if options.mode != "walk" and (is_wider or is_empty):
            self._queue_stored_links()
        if is_changed:
            definition.save(self.client.pending)
        self.discovery.add_seeds([*known, *options.seeds])
        if stored.needs_rebuild:
            self._finish_rebuilding()
        self.stats.seeds = {seed.url for seed in options.seeds} or set(definition.seeds)

    def reload_definition(self) -> bool:
        """Take over another worker's changes. Returns whether the frontier had to be rebuilt."""
        stored = load_definition(self.client.frontier)
        if stored.rules:
            self.definition.adopt(stored)
        needs_rebuild = stored.needs_rebuild or not stored.rules
        if needs_rebuild:
            logger.warning(_REBUILDING)
            self._queue_stored_links()
            self.definition.save(self.client.pending)
            self.run.save(self.client.pending)
            self.discovery.add_seeds([Seed(*seed) for seed in self.definition.seeds.items()])
            self._finish_rebuilding()
        self.client.is_definition_outdated = False
        self.discovery.forget()
        return needs_rebuild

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

    def _definition_in_data_folder(self) -> Definition:
        """For an empty frontier: that of the folder's embedded one, or else the corpus's seeds."""
        with closing(LocalFrontier(FrontierOptions(self.options.data, read_only=True))) as local:
            definition = load_definition(local)
        if not definition.seeds and self._has_corpus():
            definition.seeds.update(rebuild.recover_seeds(self.options.data))
        return definition

    def _take_pushed_seeds(self) -> None:
        """With no other seeds, some must be waiting in a shared frontier's start-URL key."""
        if self.options.mode != "walk":
            self.discovery.add_pushed_seeds(self.client.step(take=1).seeds)
        if not self.definition.seeds:
            raise UsageError(
                "There are no seeds, and no earlier crawl to resume. Say where to start: "
                "scrapy crawl web -a seeds=https://example.org/ (or -a seeds=FILE, a URL a line)."
            )

    def _queue_stored_links(self) -> None:
        """Mark the corpus's pages as fetched, and queue those of their links that are in scope."""
        if self._has_corpus():
            client, options, admits = self.client, self.options, self.discovery.admits
            rebuild.rebuild(client.frontier, client.worker, options.data, admits, options.max_depth)

    def _finish_rebuilding(self) -> None:
        """The corpus doesn't show sitemaps that were only queued. Visiting each seed finds them."""
        step = self.client.pending
        self.robots.expire_all()
        for url, category in self.definition.seeds.items():
            step.revisits.append(UrlMeta(category=category, seed=url).task(url))
        step.puts.append((Table.CRAWL, NEEDS_REBUILD, None))

    def _has_corpus(self) -> bool:
        return bool(list_chunks(open_store(self.options.data)))


def _widens(seeds: list[Seed], stored: Definition) -> bool:
    """Pages that are stored already may link into the folder of a new seed on their host."""
    return any(stored.scope.has_host(s.url) and not stored.scope.covers(s.url) for s in seeds)
