"""Saves the seeds and rules that a crawl is given in `freshdex.toml`.

A seed on a new site becomes a source. One on a known site joins that site's source, unless it
has a folder of its own and another category or other rules. Then it becomes a copy of that source,
so that it keeps the readers and the login.
"""

import logging
import os
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from crawler.config.seeds import Seed
from indexlib.sources.current import read_kept
from indexlib.sources.dropped import DELETED_SEEDS
from indexlib.sources.editing import Draft, Table, editing, name_for
from indexlib.sources.model import Source
from indexlib.sources.scope import Folders, scheme_of
from indexlib.storage import open_store
from indexlib.urls import folder_of, site_of

logger = logging.getLogger(__name__)

_SAVED_LOGIN = re.compile(r"\$\{(FRESHDEX_LOGIN_\w+)\}")


def record_seeds(data: Path, seeds: Sequence[Seed], rules: Table | None = None) -> None:
    """Save the seeds, and the rules in their sources. With no seeds, the rules go to all.

    `rules` has a source's keys. A value of None removes the key.
    """
    if seeds or rules:
        with editing(data) as draft:
            add_seeds(draft, seeds, rules or {}, read_kept(open_store(data)).retired)


def replace_seed(data: Path, old: str, new: str) -> None:
    """Put another URL in a seed's place, as when a site turns out to have no https."""
    with editing(data) as draft:
        is_known = any(new in source.seeds for source in draft.config.sources)
        for source in draft.config.sources:
            if old in source.seeds and (new in source.seeds or not is_known):
                draft.change_seeds(source.name, add=[] if is_known else [new], remove={old})


def add_seeds(
    draft: Draft, seeds: Sequence[Seed], rules: Table, retired: Mapping[str, Source]
) -> list[str]:
    """Make the edit of `record_seeds` in a draft. Gives the names of the new sources."""
    plan = _Plan(draft.config.sources, seeds, rules, retired)
    # New sources go first, since they copy the others as those were.
    for entry in sorted(plan.entries, key=lambda entry: not entry.is_new):
        if entry.is_given or (not seeds and entry.seeds):
            _write(draft, entry, rules)
        elif entry.source and len(entry.seeds) < len(entry.source.seeds):
            _write(draft, entry, {})
    return [entry.name for entry in plan.entries if entry.is_new]


@dataclass(eq=False)
class _Entry:
    """A source, and what this run changes in it."""

    name: str
    category: str | None
    source: Source | None  # itself, or the one that a new source is a copy of
    is_new: bool = False
    is_given: bool = False  # one of this run's seeds is in it
    seeds: dict[str, None] = field(default_factory=dict)
    login: str | None = None


class _Plan:
    """Decides which source each seed belongs in."""

    def __init__(
        self,
        sources: Collection[Source],
        seeds: Sequence[Seed],
        rules: Table,
        retired: Mapping[str, Source],
    ) -> None:
        self.entries: list[_Entry] = []
        self._rules = rules
        # A dropped source's name still stands for its pages and readers in older index versions.
        named = (each for each in retired.values() if not each.name.endswith(DELETED_SEEDS))
        self._retired = {seed: each.name for each in named for seed in each.seeds}
        self._names = {source.name for source in sources}
        self._taken = self._names | set(retired)
        self._by_seed: dict[str, _Entry] = {}
        self._folders: Folders[tuple[str, _Entry]] = Folders()
        self._copies: dict[tuple[str, str | None, str | None], _Entry] = {}
        categories = {seed.url: seed.category for seed in seeds}
        for source in sources:
            wanted = {categories.get(url) or source.category for url in source.seeds}
            category = wanted.pop() if len(wanted) == 1 else source.category
            self.entries.append(entry := _Entry(source.name, category, source))
            for url in source.seeds:
                self._put(url, entry)
        for seed in seeds:
            plain = "http" + seed.url.removeprefix("https")
            if seed.is_scheme_guessed and plain in self._by_seed:
                seed = seed._replace(url=plain)
            entry = self._entry_for(seed)
            # A source's credentials go to all of its sites.
            if seed.login and not entry.login and _would_share_login(seed, entry):
                entry = self._copy(seed._replace(category=entry.category), entry)
            self._put(seed.url, entry)
            entry.is_given, entry.login = True, seed.login or entry.login

    def _put(self, url: str, entry: _Entry) -> None:
        if (earlier := self._by_seed.setdefault(url, entry)) is not entry:
            del earlier.seeds[url]
        entry.seeds[url] = None
        self._by_seed[url] = entry
        self._folders.add(url, (url, entry))

    def _entry_for(self, seed: Seed) -> _Entry:
        url, category = seed.url, seed.category
        if home := self._by_seed.get(url):
            if category in (None, home.category) or len(home.seeds) == 1:
                home.category = category or home.category
                return home
            return self._copy(seed, home)
        holder = self._folders.closest(url)
        neighbour = holder or (scheme_of(url) != "file" and self._folders.first_on_site(url))
        if not neighbour:
            return self._new(seed, None)
        other_url, other = neighbour
        if folder_of(other_url) == folder_of(url) and category in (None, other.category):
            return other
        if holder and not category:
            seed = seed._replace(category=other.category)
        if seed.category == other.category and self._has_rules(other):
            return other
        return self._copy(seed, other)

    def _has_rules(self, entry: _Entry) -> bool:
        source = entry.source
        return entry.is_given or all(
            (getattr(source, key) or None) == (value or None) for key, value in self._rules.items()
        )

    def _copy(self, seed: Seed, of: _Entry) -> _Entry:
        key = site_of(seed.url), seed.category, of.source.name if of.source else None
        if key not in self._copies:
            self._copies[key] = self._new(seed, of.source)
        return self._copies[key]

    def _new(self, seed: Seed, copy_of: Source | None) -> _Entry:
        name = self._retired.get(seed.url)
        if name is None or name in self._names:
            name = name_for(seed.url, self._taken)
        self._names.add(name)
        self._taken.add(name)
        self.entries.append(entry := _Entry(name, seed.category, copy_of, is_new=True))
        return entry


def _would_share_login(seed: Seed, entry: _Entry) -> bool:
    has_credentials = entry.source is not None and entry.source.credentials is not None
    return not has_credentials and any(site_of(url) != site_of(seed.url) for url in entry.seeds)


def _write(draft: Draft, entry: _Entry, rules: Table) -> None:
    source = entry.source
    changes = dict(rules)
    if entry.category != (source and source.category):
        changes["category"] = entry.category or ""
    if entry.login:
        changes |= _use_login(draft, entry, entry.login)
    if source is None or entry.is_new:
        copied: dict[str, Any] = draft.table(source.name) if source else {}
        own = {"name": entry.name, "seeds": [draft.spelling(url) for url in entry.seeds]}
        draft.add(own | copied | own | changes)
        return
    draft.change(entry.name, changes)
    known = set(source.seeds)
    draft.change_seeds(
        entry.name,
        add=[url for url in entry.seeds if url not in known],
        remove=known - entry.seeds.keys(),
    )


def _use_login(draft: Draft, entry: _Entry, login: str) -> Table:
    """Put a typed `user:password` in this process's environment, and give the keys that name it."""
    login = unquote(login if ":" in login else f"{login}:")
    if entry.source and (credentials := entry.source.credentials):
        if saved := _SAVED_LOGIN.fullmatch(credentials.basic or ""):
            os.environ[saved[1]] = login
        return {}
    variable = f"FRESHDEX_LOGIN_{re.sub(r'[^A-Z0-9]', '_', entry.name.upper())}"
    while f"${{{variable}}}" in draft.text:
        variable += "_"
    os.environ[variable] = login
    logger.warning(
        "The password of the source %s is not saved. For later runs, set %s to user:password. "
        "Its pages are private, unless it names readers.",
        entry.name,
        variable,
    )
    return {"credentials": {"basic": f"${{{variable}}}"}}
