"""Follows this worker's `freshdex.toml`, and merges its edits with those of other workers.

On a shared frontier each edit applies to the whole crawl, in whichever file it is made. So of two
files that define one source, the one in which it was added or changed last holds.
"""

import logging
import socket
import time
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress

import msgspec
import xxhash
from msgspec.structs import replace

from crawler.config.options import Options
from crawler.config.seeds import Seed
from crawler.frontier.contract import Frontier, Step, Table
from crawler.frontier.definition import shareable
from crawler.sources.recording import record_seeds, replace_seed
from indexlib.errors import UsageError
from indexlib.sources.current import CurrentConfig, keep
from indexlib.sources.editing import editing
from indexlib.sources.loading import load_url_filter
from indexlib.sources.model import Config, Source
from indexlib.sources.ownership import SourceMap
from indexlib.sources.scope import scheme_of
from indexlib.storage import open_store
from indexlib.storage.store import StorageError, Store
from indexlib.urls import typed_url

logger = logging.getLogger(__name__)

_POLL_SECONDS = 0.5
_NAMES_SHOWN = 5


class SourceFile:
    def __init__(self, options: Options) -> None:
        """Raises UsageError if the file has a mistake."""
        self._options = options
        self._is_walk = options.mode == "walk"
        self._is_shared = options.has_shared_frontier and not self._is_walk
        self._store = open_store(options.data)
        self._current = CurrentConfig(options.data)
        self._config = self._current.checked()
        self._own = _crawled(self._config.sources)
        if self._is_walk:
            self._own = _with_command_line(self._own, options)
        # In Table.SOURCES: a hash of each of this file's sources, as it was when last merged.
        self._entry = f"file {socket.gethostname()}:{self._current.path.resolve()}"
        self._merged: dict[str, str] | None = None  # that entry, if this file has one
        self._merging: dict[str, str] | None = None
        self._poll_at = 0.0
        self._mistake: str | None = None
        self._differing: list[str] = []

    def was_edited(self, *, look_now: bool = False) -> bool:
        """Look at the file, twice a second. A mistake keeps the last good sources."""
        if self._is_walk or (time.monotonic() < self._poll_at and not look_now):
            return False
        self._poll_at = time.monotonic() + _POLL_SECONDS
        current, before = self._current, self._own
        current.reload()
        try:
            if current.checked() is not self._config:
                self._own, self._config = _crawled(current.config.sources), current.config
            self._mistake = None
        except UsageError as error:
            if str(error) != self._mistake:
                logger.warning("%s\nThe crawl goes on with the last good sources.", error)
            self._mistake = str(error)
        return self._own is not before and self._own != before

    def add_pushed_seeds(self, texts: Sequence[str]) -> bool:
        """Save the seeds from a start-URL key, and say whether there were any."""
        urls = []
        for text in texts:
            url = typed_url(text)
            if url and scheme_of(url) in self._options.schemes - {"file"}:
                urls.append(url)
            else:
                logger.warning("The pushed seed %.200r is no URL that can be crawled.", text)
        if urls:
            rules = {} if self._options.seeds else self._options.rules
            try:
                record_seeds(self._options.data, [Seed(url) for url in urls], rules)
            except UsageError as error:
                logger.warning("%s\nThen add these pushed seeds to it: %s", error, " ".join(urls))
        return bool(urls)

    def replace_seed(self, old: str, new: str) -> None:
        if not self._is_walk:
            replace_seed(self._options.data, old, new)
            return
        self._own = {
            name: replace(source, seeds=tuple(new if url == old else url for url in source.seeds))
            for name, source in self._own.items()
        }

    def join(self, frontier: Frontier) -> None:
        """Read what was merged before. Read the frontier's sources after this, so none is older."""
        if self._is_shared and (entry := frontier.table(Table.SOURCES).get(self._entry)):
            self._merged = msgspec.json.decode(entry)

    def sources(self, stored: Mapping[str, Source] | None) -> Mapping[str, Source]:
        """The sources to crawl, given the crawl's, if there is one. Then call `mark_merged`."""
        if not self._is_shared:
            return self._own
        if stored is None:
            self._merged = None
        current, own = self._current, shareable(self._own)
        # With no file, the store's last good copy only fills a frontier that has no crawl.
        if current.is_from_file or stored is None or not current.config.sources:
            stored = self._with_edits(stored or {}, own)
        if current.is_from_file and stored != own and self._copy_additions(stored, own):
            self.was_edited(look_now=True)
            own = shareable(self._own)
            stored = self._with_edits(stored, own)
        differing = [name for name in sorted({*own, *stored}) if own.get(name) != stored.get(name)]
        if not current.is_from_file and differing:
            keep_shared(self._store, current.config, stored)
        elif differing and differing != self._differing:
            logger.warning(
                "Another worker's file differs from %s in these sources, and the crawl follows "
                "the later edit: %s. Give all workers one file, or all but one none.",
                current.path,
                ", ".join(differing[:_NAMES_SHOWN]),
            )
        self._differing = differing
        # Only this worker's own copy of a source has its literal secrets.
        return {
            name: self._own[name] if own.get(name) == source else source
            for name, source in sorted(stored.items())
        }

    def mark_merged(self, step: Step) -> None:
        """Call with the step that saves the result of `sources`."""
        if self._merging is not None and self._merging != (self._merged or {}):
            self._merged = self._merging
            step.puts.append((Table.SOURCES, self._entry, msgspec.json.encode(self._merged)))

    def _with_edits(
        self, stored: Mapping[str, Source], own: dict[str, Source]
    ) -> dict[str, Source]:
        hashes = {name: xxhash.xxh3_64_hexdigest(msgspec.json.encode(own[name])) for name in own}
        self._merging, merged = hashes, self._merged or {}
        is_new_file = self._merged is None and self._current.is_from_file
        dropped = (self._current.retired if is_new_file else merged).keys() - own.keys()
        kept = {name: source for name, source in stored.items() if name not in dropped}
        return kept | {name: own[name] for name in own if hashes[name] != merged.get(name)}

    def _copy_additions(self, stored: Mapping[str, Source], own: Mapping[str, Source]) -> bool:
        """Save the sources and seeds that other workers added, or a build here would hide them."""
        written = {source.name for source in self._config.sources}
        new = [source for name, source in stored.items() if name not in written]
        grown = [name for name in own if _only_adds_seeds(stored.get(name, own[name]), own[name])]
        if not new and not grown:
            return False
        try:
            with editing(self._options.data) as draft:
                for source in new:
                    draft.add(msgspec.to_builtins(source))
                for name in grown:
                    added = [seed for seed in stored[name].seeds if seed not in own[name].seeds]
                    draft.change_seeds(name, add=added, remove=())
        except UsageError:
            return False  # the warning that the files differ follows
        return True


def keep_shared(store: Store, config: Config, sources: Mapping[str, Source]) -> None:
    """Make the crawl's sources the last good ones, for a build in a folder that has no file.

    A bucket that has some gets them from the machine with the file, whose edits may be newer.
    """
    if store.is_local or not config.sources:
        for_imports = [each for each in config.sources if not each.seeds]
        with suppress(StorageError):  # tried again at the next change or run
            keep(store, replace(config, sources=(*sources.values(), *for_imports)))


def _only_adds_seeds(source: Source, to: Source) -> bool:
    return set(to.seeds) < set(source.seeds) and replace(source, seeds=to.seeds) == to


def _with_command_line(sources: dict[str, Source], options: Options) -> dict[str, Source]:
    """For a walk, which saves nothing. A seed joins the source that holds it, if one does."""
    written, added = SourceMap(sources.values()), dict[str, list[str]]()
    for seed in options.seeds:
        owner = written.owner(seed.url, via="")
        added.setdefault(owner.source.name if owner else "walk", []).append(seed.url)
    sources = sources.copy()
    for name in added or sources:
        source = sources.get(name, Source(name=name))
        rules = {
            key: value or getattr(Source(name=name), key) for key, value in options.rules.items()
        }
        sources[name] = replace(source, seeds=(*source.seeds, *added.get(name, ())), **rules)
    return sources


def _crawled(sources: Iterable[Source]) -> dict[str, Source]:
    """Those with seeds, by name. Raises UsageError if a URL filter can't be imported."""
    crawled = {source.name: source for source in sources if source.seeds}
    for path in {path for source in crawled.values() for path in source.url_filters}:
        load_url_filter(path)
    return crawled
