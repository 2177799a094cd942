"""Takedowns as people ask for them: by an id, or by a URL in any spelling."""

from collections.abc import Iterator
from typing import NamedTuple

from indexlib.corpus.folders import PAGES_FOLDER
from indexlib.errors import FreshdexError, UsageError
from indexlib.files import DataFolder, Store, open_store
from indexlib.terminal import counted
from indexlib.urls import canonical_url, site_of, typed_url
from indexlib.versions.takedowns import Takedowns


class Restoration(NamedTuple):
    restored: list[str]
    still_hidden_by: list[str]  # the prefixes that go on hiding it
    to_refetch: list[str]  # purged pages that the next crawl fetches afresh


def spellings(typed: str) -> list[str]:
    """The ids and canonical URLs that a person may mean, likeliest first."""
    text = typed.strip()
    if not text:
        raise UsageError("the URL is empty. Give a page's URL, or an imported id.")
    urls = [canonical_url(text)] if "://" in text else []
    if not urls and _names_a_host(typed_url(text)):
        urls = [canonical_url(f"{scheme}://{text}") for scheme in ("https", "http")]
    return [*dict.fromkeys(filter(None, [text, *urls]))]


def _names_a_host(url: str | None) -> bool:
    site = site_of(url or "")
    return "." in site or site.startswith(("localhost", "["))


def take_down(data: DataFolder | Store, typed: str, prefix: bool = False) -> list[str]:
    """Hide a page, or all below a prefix, also if it is crawled only later. Gives the targets."""
    store = open_store(data)
    targets = spellings(typed)
    if prefix and "://" in targets[0]:
        # As typed, `https://a.example` would also hide `https://a.example.org`.
        targets = targets[-1:]
    elif not prefix and len(targets) > 1:
        targets = _stored(store, targets) or targets
    takedowns = Takedowns(store)
    for target in targets:
        takedowns.add(target, prefix=prefix)
    return targets


def _stored(store: Store, names: list[str]) -> list[str]:
    from indexlib.corpus.reader import latest_record  # imports Arrow

    try:
        return [
            name
            for name in names
            if (record := latest_record(store, name, ["deleted"], or_url=True))
            and not record["deleted"]
        ]
    except FreshdexError:
        return []  # no trouble with the corpus may hold up a takedown


def surprises(data: DataFolder | Store, targets: list[str], prefix: bool) -> list[str]:
    """Reasons why what the user has in mind may still be found after `take_down`."""
    store = open_store(data)
    if not store.list(PAGES_FOLDER):
        return [f"{store.describe(PAGES_FOLDER)} is empty. Is --data the folder that you meant?"]
    try:
        return [] if prefix else list(_surprises_of_pages(store, targets))
    except FreshdexError as error:
        return [str(error)]


def _surprises_of_pages(store: Store, targets: list[str]) -> Iterator[str]:
    # Arrow is imported only now, when the takedown already holds.
    from indexlib.corpus.reader import latest_record
    from indexlib.indexing.ranks import load_ranks

    damage: list[object] = []
    records = [
        latest_record(store, target, ["redirect_to"], or_url=True, on_damage=damage.append)
        for target in targets
    ]
    yield from map(str, damage)
    if not any(records):
        yield "no such page is stored. It stays hidden if it is crawled or imported later."
    ranks = load_ranks(store)
    for target, record in zip(targets, records, strict=True):
        if record and record["redirect_to"]:
            yield f"{target} redirects to {record['redirect_to']}, which is removed by its own URL."
        elif ranks and (shown := ranks.representative(target)):
            yield f"{target} is a copy of {shown}, which is removed by its own URL."
        elif ranks and (copies := ranks.copies(target)):
            yield (
                f"{target} stands for {counted(copies, 'other URL')} with the same content, "
                "which `compact --purge` would bring into the results."
            )


def restore(data: DataFolder | Store, typed: str, prefix: bool = False) -> Restoration:
    """Undo `take_down`."""
    targets = spellings(typed)
    if prefix and "://" in targets[0]:
        targets = targets[-1:]
    takedowns = Takedowns(data)
    queued = set(takedowns.to_refetch)
    restored = [target for target in targets if takedowns.remove(target, prefix=prefix)]
    hiding = [each for each in takedowns.prefixes if any(t.startswith(each) for t in targets)]
    return Restoration(restored, hiding, sorted(set(takedowns.to_refetch) - queued))
