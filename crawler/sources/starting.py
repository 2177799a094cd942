"""Brings `freshdex.toml` up to date with a crawl's command line, before the crawl reads it."""

from typing import Any

from scrapy.settings import BaseSettings

from crawler.config.checks import is_from_command_line
from crawler.config.model import CrawlSettings
from crawler.config.options import Options
from crawler.sources.migration import add_earlier_crawl, mark_done
from crawler.sources.recording import record_seeds


def record_command_line(options: Options, settings: BaseSettings) -> None:
    """Save the run's seeds and rules, after those of a 0.1.0 crawl. A walk saves nothing."""
    if options.mode != "walk":
        add_earlier_crawl(options.data, settings)
        record_seeds(options.data, options.seeds, _given_rules(options, settings))
        mark_done(options.data)


def _given_rules(options: Options, settings: BaseSettings) -> dict[str, Any]:
    """As a source's keys. A settings module's are not saved, since they hold for every run."""
    rules: dict[str, Any] = {
        name: value if name == "scope" else (value,) if value else None
        for name, value in options.rules.items()
    }
    typed = CrawlSettings.read(settings)
    for setting, key, value in [
        ("DEPTH_LIMIT", "depth", typed.DEPTH_LIMIT),
        ("URL_FILTERS", "url_filters", tuple(typed.URL_FILTERS)),
        ("CONTENT_SELECTOR", "content_selector", typed.CONTENT_SELECTOR),
        ("BOILERPLATE_SELECTOR", "boilerplate_selector", typed.BOILERPLATE_SELECTOR),
    ]:
        if is_from_command_line(settings, setting):
            rules[key] = value or None
    return rules
