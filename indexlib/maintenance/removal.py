"""Making and lifting takedowns, given an id or a URL in any spelling."""

from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple
from urllib.parse import unquote

from indexlib.corpus.folders import PAGES_FOLDER
from indexlib.errors import FreshdexError, UsageError
from indexlib.storage import open_store
from indexlib.storage.store import DataFolder, Store
from indexlib.takedowns.following import (
    TraceResults,
    hide_new_copies,
    save_results,
    trace_takedowns,
)
from indexlib.takedowns.log import Takedowns
from indexlib.takedowns.rules import Names, Rule, in_both_schemes
from indexlib.terminal import counted
from indexlib.urls import canonical_url, site_of, split_route_anchor, typed_url

_MOST_NAMED = 10


class Removal(NamedTuple):
    """The result of `take_down`."""

    removed: list[str]  # the targets of the rules that were made
    prefix: bool
    hidden: int  # the stored pages that they hide, copies included
    copies: list[str]
    warnings: list[str]  # why what the user has in mind may still be found


class Restoration(NamedTuple):
    """The result of `restore`."""

    restored: list[str]
    still_hidden_by: list[str]  # the prefixes that go on hiding it
    to_refetch: list[str]  # purged pages that the next crawl fetches afresh
    copies: list[str]  # those that came back with it
    still_a_copy_of: list[str]  # the removed pages for whose sake it stays hidden
    still_removed: list[str]  # the takedowns below a restored prefix, which stay in force


def spellings(typed: str) -> list[str]:
    """The ids and canonical URLs that a person may mean, likeliest first."""
    text = typed.strip()
    if not text:
        raise UsageError("the URL is empty. Give a page's URL, or an imported id.")
    urls = [canonical_url(text)] if "://" in text else []
    if not urls and _names_a_host(typed_url(text)):
        urls = [canonical_url(f"{scheme}://{text}") for scheme in ("https", "http")]
    names = [text, *(name for url in urls if url for name in in_both_schemes(url))]
    return [*dict.fromkeys(names)]


def page_spellings(data: DataFolder | Store, typed: str) -> list[str]:
    """The spellings of the page that a person means, also by a Docsify link to one of its sections.

    Other apps use `?id=` for pages, so it names a section only if the stored page has that one.
    """
    from indexlib.corpus.reader import latest_record  # imports Arrow

    def anchors(names: list[str]) -> list[str] | None:
        records = (latest_record(data, name, ["sections"], or_url=True) for name in names)
        record = next(filter(None, records), None)
        return [each["anchor"] or "" for each in record["sections"] or []] if record else None

    names, link = spellings(typed), split_route_anchor(typed.strip())
    with suppress(FreshdexError):  # no trouble with the corpus may hold up a takedown
        if link and anchors(names) is None:
            page, section = spellings(link[0]), unquote(link[1])
            # The anchors of an app's front page start with its route, as in `/?id=usage`.
            if section in (each.rpartition("?id=")[2] for each in anchors(page) or [] if each):
                return page
    return names


def _names_a_host(url: str | None) -> bool:
    site = site_of(url or "")
    return "." in site or site.startswith(("localhost", "["))


def take_down(data: DataFolder | Store, typed: str, prefix: bool = False) -> Removal:
    """Hide a page, or all below a prefix, with their copies, also if they are crawled later."""
    store = open_store(data)
    targets = _prefixes(typed) if prefix else _pages(store, typed)
    takedowns = Takedowns(store)
    for target in targets:
        takedowns.add(target, prefix=prefix)
    rules = [Rule.of(target, prefix=prefix) for target in targets]

    # The rules hold already, so no trouble with the corpus or the index can hold them up.
    from indexlib.maintenance.indexed_records import indexed_records  # imports Arrow

    try:
        found = trace_takedowns(store, takedowns, indexed_records(store))
    except FreshdexError as error:
        return Removal(targets, prefix, 0, [], [f"its copies could not be looked for: {error}"])
    save_results(takedowns, found)
    covered = {id_ for rule in rules for id_ in found.covered.get(rule, ())}
    copies = {id_ for rule in rules for id_ in takedowns.copies(rule)} - covered
    hidden = sum(
        any(not each.deleted for each in found.records.of(id_)) for id_ in covered | copies
    )
    warnings = [*_warnings(store, found, rules, hidden), *_near_matches(found, rules, takedowns)]
    if not hidden and (link := split_route_anchor(typed.strip())):
        warnings.append(f"if id={link[1]} names a section, remove its page {link[0]} instead.")
    return Removal(targets, prefix, hidden, sorted(copies), warnings)


def _prefixes(typed: str) -> list[str]:
    """The prefix as a canonical URL. Text with no scheme may be the start of ids as well."""
    text, *urls = spellings(typed)
    url = canonical_url(text) if "://" in text else urls[0] if urls else None
    if url and text.endswith(("?", "&")):
        url += "&" if "?" in url else "?"  # which a canonical URL drops
    return [url] if url and "://" in text else [*filter(None, [url, text])]


def _pages(store: Store, typed: str) -> list[str]:
    """The spellings that are stored, or else all; of http and https, one stands for both."""
    from indexlib.corpus.reader import latest_record  # imports Arrow

    names, stored = page_spellings(store, typed), []
    with suppress(FreshdexError):  # no trouble with the corpus may hold up a takedown
        stored = [name for name in names if latest_record(store, name, ["id"], or_url=True)]
    distinct: dict[str, str] = {}
    for name in stored or names:
        distinct.setdefault(min(in_both_schemes(name)), name)
    return [*distinct.values()]


def _warnings(store: Store, found: TraceResults, rules: list[Rule], hidden: int) -> Iterator[str]:
    yield from map(str, found.damage)
    spared = {id_: of for rule in rules for id_, of in found.spared.get(rule, {}).items()}
    if not store.list(PAGES_FOLDER):
        yield f"{store.describe(PAGES_FOLDER)} is empty. Is --data the folder that you meant?"
    elif not hidden and rules[0].is_prefix:
        yield "the prefix matches no stored page. It hides those that are stored later."
    elif not hidden and not spared:
        yield "no such page is stored. It stays hidden if it is crawled or imported later."
    if spared:
        first = min(spared, key=lambda id_: (len(id_), id_))
        others = f" and {counted(len(spared) - 1, 'other page')}" if len(spared) > 1 else ""
        yield (
            f"{spared[first]} shows or redirects to a generic page, or has next to no text. "
            f"That is no reason to hide {first}{others}, which can be removed by URL."
        )


def _near_matches(found: TraceResults, rules: list[Rule], takedowns: Takedowns) -> Iterator[str]:
    near = {id_ for rule in rules for id_ in found.near.get(rule, ()) if not takedowns.hides(id_)}
    if near:
        named = ", ".join(sorted(near)[:_MOST_NAMED])
        rest = f" and {len(near) - _MOST_NAMED:,} more" if len(near) > _MOST_NAMED else ""
        yield (
            f"still visible, with similar but not the same content: {named}{rest}. "
            "Remove by URL any that should go too."
        )


def restore(
    data: DataFolder | Store, typed: str, prefix: bool = False, *, copy: bool = True
) -> Restoration:
    """Undo `take_down`. With `copy`, a page that is hidden only as a copy is restored alone."""
    store = open_store(data)
    names = [*dict.fromkeys([*spellings(typed), *page_spellings(store, typed)])]
    takedowns = Takedowns(store)
    if not prefix:
        with suppress(FreshdexError):  # the page may be a copy that no build has seen yet
            takedowns = hide_new_copies(store)
    queued, copies = set(takedowns.to_refetch), takedowns.copies()
    if prefix:
        names = _stored_prefixes(takedowns, [*names, *_prefixes(typed)])
    targets = Names.of(names)
    own = [
        rule for rule in takedowns.rules if rule.is_prefix == prefix and targets.has(rule.target)
    ]
    restored = [rule.target for rule in own if takedowns.remove(rule.target, prefix=prefix)]
    hiding = [
        rule.target
        for rule in takedowns.rules
        if rule.is_prefix and any(map(rule.names().has, names))
    ]
    if copy and not (prefix or restored or hiding):
        restored = [name for name in names if name in copies]
        for name in restored:
            takedowns.exempt(name)
    below = Names.of([], [start for rule in own for start in rule.names().prefixes])
    return Restoration(
        restored,
        hiding,
        to_refetch=sorted(set(takedowns.to_refetch) - queued),
        copies=[name for name in copies if name not in restored and not takedowns.hides(name)],
        still_a_copy_of=[of for name, of in takedowns.copies().items() if name in names],
        still_removed=sorted(rule.target for rule in takedowns.rules if below.has(rule.target)),
    )


def _stored_prefixes(takedowns: Takedowns, names: list[str]) -> list[str]:
    """The names; or if none is a removed prefix, those that are but for a last slash."""
    stored = Names.of(rule.target for rule in takedowns.rules if rule.is_prefix)
    if any(map(stored.has, names)):
        return names
    nearly = [name.removesuffix("/") if name.endswith("/") else f"{name}/" for name in names]
    return [*filter(stored.has, nearly)] or names


def how_hidden(takedowns: Takedowns, names: list[str]) -> str | None:
    """Say why a page with these names is hidden, to follow "It is". None if it is not hidden."""
    if not any(map(takedowns.hides, names)):
        return None
    copies = takedowns.copies()
    original = next((copies[name] for name in names if name in copies), None)
    return f"taken down as a copy of {original}" if original else "taken down"
