"""One run's arguments and settings, checked and typed."""

import re
import ssl
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Self

from scrapy.settings import BaseSettings

from crawler.config.checks import (
    check_argument_names,
    check_settings,
    checked_choice,
    is_from_command_line,
)
from crawler.config.loading import checked_import
from crawler.config.seeds import Seed, read_seeds
from crawler.policy.addresses import AddressRule
from crawler.policy.freshness import DAY, RevisitSettings
from crawler.policy.hours import CrawlHours
from crawler.policy.politeness import Politeness
from crawler.policy.scope import SCOPES, SkipExtensions, UrlFilter
from crawler.protocols.tls import tls_context
from indexlib.errors import UsageError
from pipelines.stages.settings import robot_name

ARGUMENTS = ("seeds", "scope", "allow", "deny", "mode")
MODES = ("discover", "refresh", "watch", "walk")

# Scrapy sets its own handlers for the web over ours in DOWNLOAD_HANDLERS_BASE.
_HANDLERS = {
    "http": "crawler.protocols.web.WebHandler",
    "https": "crawler.protocols.web.WebHandler",
    "file": "crawler.protocols.folder.FolderHandler",
}


_PACE_SETTINGS = ("DOWNLOAD_DELAY", "AUTOTHROTTLE_ENABLED", "CONCURRENT_REQUESTS_PER_DOMAIN")


class WalkOptions(NamedTuple):
    steps: int
    restart_chance: float
    random_seed: str | None


@dataclass(frozen=True, slots=True)
class Options:
    """An argument that was left out is None or absent: the crawl then keeps what it had."""

    seeds: list[Seed]
    mode: str | None
    rules: dict[str, str]  # of scope, allow and deny
    data: Path
    schemes: frozenset[str]
    filters: list[UrlFilter]
    addresses: AddressRule
    tls: ssl.SSLContext | bool
    politeness: Politeness
    hours: CrawlHours | None
    revisits: RevisitSettings
    robots_token: str | None  # None: robots.txt is not obeyed
    robots_cache_seconds: float
    retries: int
    retry_statuses: frozenset[int]
    max_redirects: int
    max_depth: int
    max_url_length: int
    max_pages_per_host: int
    trap_barren_pages: int
    mirror_min_pages: int
    longest_outage: float
    concurrency: int
    lease_seconds: float
    has_own_pace: bool  # rather than that of the workers that it joins
    follows_redirects: bool
    follows_meta_refresh: bool
    guesses_sitemap: bool
    revisits_by_importance: bool
    walk: WalkOptions

    @classmethod
    def read(cls, arguments: Mapping[str, str], settings: BaseSettings) -> Self:
        check_argument_names(arguments, ARGUMENTS)
        check_settings(settings, ARGUMENTS)
        handlers = settings.getdict("DOWNLOAD_HANDLERS")
        schemes = frozenset(scheme for scheme, handler in handlers.items() if handler)
        hours = settings.get("CRAWL_HOURS")
        mode = arguments.get("mode")
        return cls(
            seeds=read_seeds(arguments.get("seeds", ""), schemes),
            mode=None if mode is None else checked_choice("mode", mode, MODES),
            rules=_rules(arguments),
            data=Path(settings["DATA_DIR"]),
            schemes=schemes,
            filters=_filters(settings),
            addresses=_addresses(settings),
            tls=tls_context(settings),
            politeness=_politeness(settings),
            hours=CrawlHours.parse(hours) if hours else None,
            revisits=_revisits(settings),
            robots_token=robot_name(settings) if settings.getbool("ROBOTSTXT_OBEY") else None,
            robots_cache_seconds=settings.getfloat("ROBOTSTXT_CACHE_SECONDS"),
            retries=settings.getint("RETRY_TIMES") if settings.getbool("RETRY_ENABLED") else 0,
            retry_statuses=_statuses(settings),
            max_redirects=settings.getint("REDIRECT_MAX_TIMES"),
            max_depth=settings.getint("DEPTH_LIMIT"),
            max_url_length=settings.getint("URLLENGTH_LIMIT"),
            max_pages_per_host=settings.getint("MAX_PAGES_PER_HOST"),
            trap_barren_pages=settings.getint("TRAP_BARREN_PAGES"),
            mirror_min_pages=settings.getint("MIRROR_MIN_PAGES"),
            longest_outage=settings.getfloat("REMOVE_AFTER_OUTAGE_DAYS") * DAY,
            concurrency=settings.getint("CONCURRENT_REQUESTS") or 10_000,
            lease_seconds=settings.getfloat("FRONTIER_LEASE_SECONDS"),
            has_own_pace=any(is_from_command_line(settings, name) for name in _PACE_SETTINGS),
            follows_redirects=settings.getbool("REDIRECT_ENABLED"),
            follows_meta_refresh=settings.getbool("METAREFRESH_ENABLED"),
            guesses_sitemap=settings.getbool("GUESS_SITEMAP"),
            revisits_by_importance=settings.getbool("REVISIT_IMPORTANCE"),
            walk=WalkOptions(
                settings.getint("WALK_STEPS"),
                settings.getfloat("WALK_RESTART"),
                settings.get("WALK_RANDOM_SEED"),
            ),
        )


def add_default_handlers(settings: BaseSettings) -> None:
    handlers = _HANDLERS | settings.getdict("DOWNLOAD_HANDLERS")
    settings.set("DOWNLOAD_HANDLERS", handlers, "cmdline")


def _statuses(settings: BaseSettings) -> frozenset[int]:
    try:
        return frozenset(map(int, settings.getlist("RETRY_HTTP_CODES")))
    except ValueError:
        raise UsageError("RETRY_HTTP_CODES must list numbers, such as 500,503.") from None


def _rules(arguments: Mapping[str, str]) -> dict[str, str]:
    rules = {name: arguments[name] for name in ("scope", "allow", "deny") if name in arguments}
    checked_choice("scope", rules.get("scope", "prefix"), SCOPES)
    for name in ("allow", "deny"):
        try:
            re.compile(rules.get(name, ""))
        except re.error as error:
            raise UsageError(
                f"{name}={rules[name]} isn't a regular expression: {error}. "
                r"Write \. \? and \( for those characters, and .* for any text."
            ) from None
    return rules


def _filters(settings: BaseSettings) -> list[UrlFilter]:
    filters: list[UrlFilter] = [SkipExtensions(settings.getlist("SKIP_EXTENSIONS"))]
    for path in settings.getdictorlist("URL_FILTERS"):
        loaded = checked_import("URL_FILTERS", path)
        filters.append(loaded() if isinstance(loaded, type) else loaded)
    return filters


def _addresses(settings: BaseSettings) -> AddressRule:
    try:
        return AddressRule(settings.getlist("PRIVATE_HOSTS"))
    except ValueError as error:
        raise UsageError(
            f"PRIVATE_HOSTS: {error}. List host names, addresses or networks such as 10.0.0.0/8."
        ) from None


def _politeness(settings: BaseSettings) -> Politeness:
    is_throttled = settings.getbool("AUTOTHROTTLE_ENABLED")
    target = settings.getfloat("AUTOTHROTTLE_TARGET_CONCURRENCY")
    return Politeness(
        least_delay=settings.getfloat("DOWNLOAD_DELAY"),
        most_connections=max(settings.getint("CONCURRENT_REQUESTS_PER_DOMAIN"), 1),
        longest_crawl_delay=settings.getfloat("CRAWL_DELAY_MAX"),
        target_concurrency=target if is_throttled else None,
        longest_throttle=settings.getfloat("AUTOTHROTTLE_MAX_DELAY"),
    )


def _revisits(settings: BaseSettings) -> RevisitSettings:
    budget, longest = settings.get("REVISIT_BUDGET"), settings.get("REVISIT_MAX_INTERVAL")
    return RevisitSettings(
        policy=settings["REVISIT_POLICY"],
        budget=None if budget is None else float(budget),
        longest_interval=None if longest is None else float(longest),
        host_delay=settings.getfloat("DOWNLOAD_DELAY"),
    )
