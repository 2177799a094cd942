"""Starting on a crawl: finding or recovering its definition, and starting or joining a run."""

import json
import logging
from contextlib import closing
from dataclasses import asdict, replace
from typing import TYPE_CHECKING, NamedTuple

from crawler.checks import is_from_command_line
from crawler.definition import FORMAT_VERSION, Definition, load_definition
from crawler.frontier.contract import NEEDS_REBUILD, FrontierOptions, Table
from crawler.frontier.local import LocalFrontier
from crawler.policy.politeness import Politeness
from crawler.records import UNSETTLED, Note
from crawler.seeds import Seed
from indexlib.corpus.folders import PAGES_FOLDER
from indexlib.errors import UsageError
from indexlib.storage.store import open_store

if TYPE_CHECKING:
    from crawler.worker.crawl import Crawl

logger = logging.getLogger(__name__)

_RUN = "run"
_REBUILDING = "The frontier has lost data. Rebuilding it from the corpus."
_POLITENESS_SETTINGS = ("DOWNLOAD_DELAY", "AUTOTHROTTLE_ENABLED", "CONCURRENT_REQUESTS_PER_DOMAIN")


class Run(NamedTuple):
    """What the workers that are on a crawl at the same time agree on."""

    started_at: float  # on the frontier's clock
    mode: str
    politeness: Politeness
    is_ours: bool  # this worker started it

    def encode(self) -> bytes:
        return json.dumps([self.started_at, self.mode, asdict(self.politeness)]).encode()


def start_or_join_run(crawl: "Crawl") -> Run:
    """A worker that joins others takes over their mode and pace, unless it is given its own."""
    frontier, options = crawl.session.frontier, crawl.options
    current = frontier.table(Table.CRAWL).get(_RUN)
    if not current or not frontier.status(hosts=0).workers:
        run = Run(frontier.now(), options.mode or "discover", options.politeness, is_ours=True)
        crawl.session.pending.puts.append((Table.CRAWL, _RUN, run.encode()))
        return run
    started_at, mode, politeness = json.loads(current)
    settings = crawl.crawler.settings
    has_own_pace = any(is_from_command_line(settings, name) for name in _POLITENESS_SETTINGS)
    pace = options.politeness if has_own_pace else Politeness(**politeness)
    # Our view of the frontier's clock may be behind the first worker's.
    return Run(min(started_at, frontier.now()), options.mode or mode, pace, is_ours=False)


def catch_up_with_corpus(crawl: "Crawl") -> None:
    """Bring up to date the records that dead workers left behind, and those of format 1."""
    session, frontier = crawl.session, crawl.session.frontier
    living = {UNSETTLED + worker.name for worker in frontier.status(hosts=0).workers}
    entries = frontier.table(Table.CRAWL)
    left = [name for name in entries if name.startswith(UNSETTLED) and name not in living]
    sequences = [int(entries[name]) for name in left]
    if load_definition(frontier).format < FORMAT_VERSION:
        sequences.append(0)
    if sequences and _has_corpus(crawl):
        from crawler.rebuilding import update_records

        update_records(frontier, session.worker, crawl.options.data, min(sequences))
    session.pending.puts += [(Table.CRAWL, name, None) for name in left]


def define(crawl: "Crawl") -> None:
    """Add this run's seeds and rules to those of earlier runs."""
    options, session = crawl.options, crawl.session
    stored = load_definition(session.frontier)
    definition = stored if stored.seeds else _earlier_definition(crawl)
    is_empty = not stored.seeds or stored.needs_rebuild
    if stored.needs_rebuild:
        logger.warning(_REBUILDING)
    rules = definition.rules | options.rules
    if crawl.run.is_ours or options.max_depth:
        rules["depth"] = str(options.max_depth)
    is_wider = bool(stored.seeds) and (rules != stored.rules or _widens(options.seeds, stored))
    is_changed = not stored.seeds or rules != stored.rules or stored.format < FORMAT_VERSION
    _adopt(crawl, replace(definition, rules=rules))
    if not definition.seeds:
        _require_seeds(crawl)
    # New seeds go first, so that the stored links are judged by the whole scope.
    for seed in options.seeds:
        crawl.definition.scope.add_root(seed.url)
    if not crawl.is_walk and (is_wider or is_empty):
        _queue_stored_links(crawl)
    if is_changed:
        crawl.definition.save(session.pending)
    known = [Seed(*seed) for seed in definition.seeds.items()] if is_empty else []
    crawl.discovery.add_seeds([*known, *options.seeds])
    if stored.needs_rebuild:
        _finish_rebuilding(crawl)
    crawl.seeds_of_run = {seed.url for seed in options.seeds} or set(crawl.definition.seeds)


def catch_up(crawl: "Crawl") -> None:
    """Another worker has changed the definition, or the frontier has lost its URLs."""
    session = crawl.session
    stored = load_definition(session.frontier)
    if stored.rules:
        _adopt(crawl, stored)
    if stored.needs_rebuild or not stored.rules:
        logger.warning(_REBUILDING)
        _queue_stored_links(crawl)
        crawl.definition.save(session.pending)
        session.pending.puts.append((Table.CRAWL, _RUN, crawl.run.encode()))
        crawl.discovery.add_seeds(Seed(*seed) for seed in [*crawl.definition.seeds.items()])
        _finish_rebuilding(crawl)
        crawl.mode.start()
    session.is_definition_outdated = False
    crawl.discovery.forget()


def _finish_rebuilding(crawl: "Crawl") -> None:
    """The corpus doesn't show sitemaps that were only queued. A visit to each seed finds them."""
    step = crawl.session.pending
    crawl.origins.expire_all()
    for url, category in crawl.definition.seeds.items():
        step.revisits.append(Note(category=category, seed=url).task(url))
    step.puts.append((Table.CRAWL, NEEDS_REBUILD, None))


def _adopt(crawl: "Crawl", definition: Definition) -> None:
    definition.schemes, definition.filters = crawl.options.schemes, crawl.options.filters
    crawl.definition = definition


def _widens(seeds: list[Seed], stored: Definition) -> bool:
    """Pages that are stored already may link into the folder of a new seed on their host."""
    return any(stored.scope.has_host(s.url) and not stored.scope.covers(s.url) for s in seeds)


def _earlier_definition(crawl: "Crawl") -> Definition:
    """For an empty frontier: that of the data folder's own one, or else the corpus's seeds."""
    with closing(LocalFrontier(FrontierOptions(crawl.options.data, read_only=True))) as local:
        definition = load_definition(local)
    if not definition.seeds and _has_corpus(crawl):
        from crawler.rebuilding import recover_seeds

        definition.seeds.update(recover_seeds(crawl.options.data))
    return definition


def _require_seeds(crawl: "Crawl") -> None:
    """Seeds may also be waiting in a shared frontier's start-URL key."""
    if crawl.options.seeds:
        return
    pushed = [] if crawl.is_walk else crawl.session.step(take=1).seeds
    crawl.discovery.add_pushed_seeds(pushed)
    if not crawl.definition.seeds:
        raise UsageError(
            "There are no seeds, and no earlier crawl to resume. Say where to start: "
            "scrapy crawl web -a seeds=https://example.org/ (or -a seeds=FILE, a URL a line)."
        )


def _queue_stored_links(crawl: "Crawl") -> None:
    """Mark the corpus's pages as fetched, and queue those of their links that are in scope."""
    if _has_corpus(crawl):
        from crawler.rebuilding import rebuild

        session, options, admits = crawl.session, crawl.options, crawl.discovery.admits
        rebuild(session.frontier, session.worker, options.data, admits, options.max_depth)


def _has_corpus(crawl: "Crawl") -> bool:
    return any(
        name.endswith(".parquet") for name in open_store(crawl.options.data).list(PAGES_FOLDER)
    )
