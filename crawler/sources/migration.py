"""Gives a crawl of release 0.1.0, which kept its seeds and rules in the frontier, its sources."""

import json
import logging
import os
from collections.abc import Container, Iterable, Iterator, Mapping
from contextlib import closing, suppress
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from crawler.config.seeds import Seed
from crawler.frontier.contract import Table
from crawler.frontier.opening import open_frontier
from crawler.frontier.records import LISTINGS
from crawler.sources.recording import add_seeds
from indexlib.errors import InputError, UsageError
from indexlib.sources.current import FOLDER, CurrentConfig
from indexlib.sources.earlier_crawl import has_earlier_crawl, mark_earlier_crawl
from indexlib.sources.editing import Draft, editing
from indexlib.sources.file import config_path
from indexlib.sources.model import Source
from indexlib.sources.ownership import SourceMap
from indexlib.sources.scope import Folders, host_of, origin_of, place_of, scheme_of
from indexlib.storage import open_store
from indexlib.storage.store import Store
from indexlib.takedowns.visible import scan_corpus
from indexlib.terminal import counted
from indexlib.textfiles import read_text
from indexlib.urls import folder_of, typed_url

logger = logging.getLogger(__name__)

_SEEDS_SHOWN = 10
_NO_SEED = "none"  # as `via`, so that a source with scope=web doesn't own every URL


class _Page(NamedTuple):
    url: str
    depth: int
    category: str | None


class _EarlierCrawl(NamedTuple):
    seeds: dict[str, str | None]  # with their categories
    rules: dict[str, Any]  # as a source's keys
    roots: list[str]  # where seeds redirected to
    format: int


def add_earlier_crawl(data: Path, settings: Mapping[str, Any]) -> None:
    """Add the sites that were crawled before there was a file, and that the file doesn't name.

    Every stored page of theirs stays in its source, even one that the last rules leave out.
    """
    store, current = open_store(data), CurrentConfig(data)
    has_sources = bool(current.checked().sources or current.retired)
    if has_sources and has_earlier_crawl(store):
        return
    earlier = _read_frontier(settings)
    if earlier.format > 1 and (has_sources or settings.get("REDIS_URL")):
        return  # a worker of this release has been here, and a shared frontier has its sources
    if not earlier.seeds:
        earlier = _read_frontier({"DATA_DIR": data})
    pages = list(_stored_pages(store, also_placed=not has_sources))
    if not (earlier.seeds or pages):
        return
    seeds: Mapping[str, object] = {}
    try:
        with editing(data) as draft:
            seeds = _add(draft, earlier, pages, current.retired)
            _close_logged_in(draft, seeds, _hosts_with_credentials(settings))
    except UsageError as error:
        if not seeds:
            raise
        raise UsageError(
            f"{error} The earlier crawl has {counted(len(seeds), 'seed')} that the file lacks: "
            + " ".join(islice(seeds, _SEEDS_SHOWN))
        ) from None
    if seeds:
        _announce(config_path(data), seeds, draft.edited().sources)


def mark_done(data: Path) -> None:
    """Note that the file now has every crawled site, if there is any."""
    store = open_store(data)
    if not has_earlier_crawl(store) and store.list(FOLDER):
        mark_earlier_crawl(store)


def _read_frontier(settings: Mapping[str, Any]) -> _EarlierCrawl:
    with closing(open_frontier(settings, read_only=True)) as frontier:
        entries, seeds = frontier.table(Table.CRAWL), frontier.table(Table.SEEDS)
    stored = json.loads(entries.get("rules", b"{}"))
    rules = {name: (stored[name],) for name in ("allow", "deny") if stored.get(name)}
    if stored.get("scope", "prefix") != "prefix":
        rules["scope"] = stored["scope"]
    depth = int(stored.get("depth", 0))
    return _EarlierCrawl(
        {url: category.decode() or None for url, category in seeds.items()},
        rules | {"depth": depth} if depth else rules,
        [name.removeprefix("root ") for name in entries if name.startswith("root ")],
        stored.get("format", 1),
    )


def _stored_pages(store: Store, *, also_placed: bool) -> Iterator[_Page]:
    """The crawled pages that have no source, or else all. Imported rows have no depth."""
    columns = ["url", "depth", "category", "filetype", "source"]
    for table in scan_corpus(store, columns, taken_down=True):
        for row in table.to_pylist():
            is_page = row["url"] and row["depth"] is not None and row["filetype"] not in LISTINGS
            if is_page and (also_placed or row["source"] is None):
                yield _Page(row["url"], row["depth"], row["category"])


def _add(
    draft: Draft,
    earlier: _EarlierCrawl,
    pages: list[_Page],
    retired: Mapping[str, Source],
) -> Mapping[str, object]:
    """Gives the seeds that it added."""
    written = SourceMap([*draft.config.sources, *retired.values()])
    pages = [page for page in pages if written.owner(page.url, via=_NO_SEED) is None]
    found = earlier.seeds or _seeds_among(pages, written)
    seeds = {url: name for url, name in found.items() if written.owner(url, via=_NO_SEED) is None}
    seeds |= _redirect_targets(earlier.roots, seeds, pages)
    if not seeds:
        return {}
    names = set(add_seeds(draft, [Seed(*seed) for seed in seeds.items()], earlier.rules, retired))
    if not earlier.seeds:
        _widen_to_hosts(draft, names, pages)
    _keep_refused(draft, seeds, pages)
    return seeds


def _hosts_with_credentials(settings: Mapping[str, Any]) -> set[str]:
    given = settings.get("HOST_CREDENTIALS") or os.environ.get("FRESHDEX_CREDENTIALS")
    with suppress(InputError, ValueError, TypeError):  # the middleware names the mistake
        if isinstance(given, Path) or (given and isinstance(given, str) and "{" not in given):
            given = read_text(Path(given).expanduser())
        places = [*(json.loads(given) if given and isinstance(given, str) else given or ())]
        places.append(settings.get("HTTPAUTH_DOMAIN") or "")
        return {host_of(url) for url in map(typed_url, places) if url}
    return set()


def _close_logged_in(draft: Draft, seeds: Container[str], hosts: set[str]) -> None:
    """Old rows don't say whether they were fetched with credentials, but this run's settings do."""
    for source in draft.edited().sources if hosts else ():
        is_logged_in = any(url in seeds and host_of(url) in hosts for url in source.seeds)
        if is_logged_in and source.readers is None:
            draft.change(source.name, {"readers": []})


def _announce(path: Path, seeds: Mapping[str, object], sources: Iterable[Source]) -> None:
    added = [source for source in sources if any(url in seeds for url in source.seeds)]
    logger.warning(
        "Saved %s of the earlier crawl in %s. To drop a site, delete its source there.",
        counted(len(seeds), "seed"),
        path,
    )
    if any(not source.groups for source in added):
        logger.warning(
            "Local folders and sites with credentials are private now. To show one to all, give "
            'its source readers = ["everyone"].'
        )
    if kept := sum(len(source.keep) for source in added):
        logger.warning(
            "The rules leave out %s that the earlier crawl stored. To hide them, delete the "
            "lists named keep.",
            counted(kept, "page"),
        )


def _seeds_among(pages: list[_Page], written: SourceMap) -> dict[str, str | None]:
    """With the frontier gone: the pages that were seeds, or else those closest to one."""
    least = 0 if written.seeds else min((page.depth for page in pages), default=0)
    return {page.url: page.category for page in pages if page.depth == least}


def _redirect_targets(
    roots: list[str], seeds: Mapping[str, str | None], pages: list[_Page]
) -> dict[str, str | None]:
    """A seed for each folder that a seed redirected to, if pages are stored only because of it."""
    own = Folders((url, url) for url in seeds)
    redirected = Folders((url, url) for url in roots)
    landings = {_folder_url(page.url): page.url for page in pages if page.depth == 0}
    targets: dict[str, str | None] = {}
    for page in pages:
        if not own.closest(page.url) and (root := redirected.closest(page.url)):
            targets.setdefault(landings.get(_folder_url(root), root), page.category)
    return targets


def _folder_url(url: str) -> str:
    return origin_of(url) + folder_of(url)


def _widen_to_hosts(draft: Draft, names: set[str], pages: list[_Page]) -> None:
    """Pages outside the seeds' folders show that the lost scope was at least `host`."""
    sources = SourceMap(draft.edited().sources)
    outside = (page.url for page in pages if sources.owner(page.url, via=_NO_SEED) is None)
    for url in {place_of(url): url for url in outside if scheme_of(url) != "file"}.values():
        for source in sources.sources_on_site(url)[:1]:
            if source.name in names:
                draft.change(source.name, {"scope": "host"})


def _keep_refused(draft: Draft, seeds: Mapping[str, object], pages: list[_Page]) -> None:
    sources = SourceMap(draft.edited().sources)
    added = [sources.seeds[url].source for url in seeds]
    # A page of no source goes to one of its own kind, so that a local file stays private.
    by_kind = {source.seeds[0].startswith("file:"): source for source in reversed(added)}
    names, kept = {source.name for source in added}, dict[str, list[str]]()
    for page in pages:
        if sources.refusal(page.url, depth=page.depth):
            owner = sources.owner(page.url)
            nearby = [owner.source] if owner else sources.sources_on_site(page.url)
            source = nearby[0] if nearby else by_kind.get(page.url.startswith("file:"))
            if source and source.name in names:
                kept.setdefault(source.name, []).append(page.url)
    for name, urls in kept.items():
        draft.change(name, {"keep": sorted(urls)})
