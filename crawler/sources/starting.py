"""Brings `freshdex.toml` up to date with a crawl's command line, before the crawl reads it."""

from contextlib import closing

from scrapy.settings import BaseSettings

from crawler.config.options import Options
from crawler.frontier.definition import load_definition
from crawler.frontier.opening import open_frontier
from crawler.sources.migration import add_earlier_crawl, mark_done
from crawler.sources.recording import record_seeds
from crawler.sources.source_file import keep_shared
from indexlib.sources.current import CurrentConfig
from indexlib.storage import open_store


def record_command_line(options: Options, settings: BaseSettings) -> None:
    """Save the run's seeds and rules, after those of a 0.1.0 crawl. A walk saves nothing."""
    if options.mode != "walk":
        add_earlier_crawl(options.data, settings)
        _take_shared_sources(options, settings)
        record_seeds(options.data, options.seeds, options.rules)
        mark_done(options.data)


def _take_shared_sources(options: Options, settings: BaseSettings) -> None:
    """A worker with no file edits the sources of the crawl that it joins, and starts no others."""
    is_joining = options.has_shared_frontier and not settings.getbool("SCHEDULER_FLUSH_ON_START")
    if is_joining and (options.seeds or options.rules):
        with closing(open_frontier(settings, read_only=True)) as frontier:
            shared = load_definition(frontier).sources
        if shared and not (current := CurrentConfig(options.data)).is_from_file:
            keep_shared(open_store(options.data), current.config, shared)
