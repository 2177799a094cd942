"""Finds in the corpus where seeds redirect to, since the pages there belong to them too."""

from collections.abc import Collection, Iterable
from typing import Any

import pyarrow.compute as pc

from indexlib.corpus.chunks import read_chunks
from indexlib.corpus.reader import latest_record
from indexlib.indexing.convergence.checkpoint import Roots
from indexlib.sources.scope import roots_after_redirect, roots_of_landing, scheme_of
from indexlib.storage.store import Store


def with_new_roots(
    store: Store, chunks: Iterable[str], seeds: Collection[str], known: Roots
) -> Roots:
    """`known`, and the roots that these chunks show. As in a crawl, a root is never taken back."""
    landings: set[tuple[str, str]] = set()  # a seed, and a page that was stored in its place
    redirects: dict[str, set[str]] = {}
    for _, table in read_chunks(store, chunks, ["url", "depth", "seed", "redirect_to", "deleted"]):
        for row in table.filter(pc.field("depth") == 0).to_pylist():
            if row["redirect_to"]:
                redirects.setdefault(row["url"], set()).add(row["redirect_to"])
            elif row["seed"] in seeds and row["url"] not in seeds and not row["deleted"]:
                landings.add((row["seed"], row["url"]))
    # If the seed is a page itself, the other one is only a former seed.
    steps = {(seed, url) for seed, url in landings if not _is_page(store, seed)}
    for seed in seeds:
        reached = {seed, *known.get(seed, ())}
        while new := {target for url in reached for target in redirects.get(url, ())} - reached:
            reached |= new
        steps.update((seed, url) for url in reached - {seed, *known.get(seed, ())})
    roots = {seed: {*urls} for seed, urls in known.items()}
    for seed, url in steps:
        if scheme_of(url) != "file":
            roots.setdefault(seed, set()).update(_roots_at(store, seed, url))
    return {seed: sorted(urls) for seed, urls in roots.items()}


def _is_page(store: Store, url: str) -> bool:
    row = latest_record(store, url, ["deleted", "excluded"], on_damage=lambda _: None)
    return row is not None and bool(row["excluded"] or not row["deleted"])


def _roots_at(store: Store, seed: str, url: str) -> list[str]:
    row: dict[str, Any] = latest_record(store, url, ["links"], on_damage=lambda _: None) or {}
    if not row.get("links"):
        return roots_after_redirect(seed, url)
    return roots_of_landing(seed, url, (link["target"] for link in row["links"]))
