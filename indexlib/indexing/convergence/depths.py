"""The shortest paths from the seeds. A row has the depth of the path that the crawl took."""

from collections.abc import Iterable, Mapping

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from indexlib.corpus.chunks import read_chunks
from indexlib.corpus.reader import scan_latest
from indexlib.indexing.convergence.placement import Placement
from indexlib.storage.store import Store

_COLUMNS = ["url", "depth", "seed", "filetype", "redirect_to"]


def has_shortcut(store: Store, chunks: Iterable[str], limits: Mapping[str, int]) -> bool:
    """Whether a row of these chunks links to one of these URLs from within its limit."""
    if not limits:
        return False
    urls, most = pa.array(limits, pa.string()), pa.array(limits.values(), pa.int32())
    for _, table in read_chunks(store, chunks, ["depth", "links"]):
        lists = table["links"].combine_chunks()
        depths = table["depth"].take(lists.value_parent_indices())
        allowed = most.take(pc.index_in(lists.flatten().field("target"), urls))
        if pc.any(pc.less(depths, allowed)).as_py():
            return True
    return False


def true_depths(store: Store, placement: Placement) -> dict[str, int]:
    """The depths of the pages that stored links bring closer to a seed than their rows say."""
    stored = {
        row["url"]: placement.depth(row)
        for table in scan_latest(store, _COLUMNS, True, 0, lambda _: None)
        for row in table.filter(table["depth"].is_valid()).to_pylist()
        if row["redirect_to"] or not placement.refusal(row, min(1, row["depth"]))
    }
    urls = pa.array(stored, pa.string())
    columns = ["url", "links", "redirect_to"]
    tables = scan_latest(store, columns, True, 0, lambda _: None)
    origins, targets, lengths = np.concatenate([_edges(table, urls) for table in tables], axis=1)
    depths = np.array([*stored.values()], np.int32)
    while (is_shorter := depths[origins] + lengths < depths[targets]).any():
        np.minimum.at(depths, targets[is_shorter], (depths[origins] + lengths)[is_shorter])
    found = zip(stored, depths.tolist(), strict=True)
    return {url: max(1, depth) for url, depth in found if depth < stored[url]}


def _edges(table: pa.Table, urls: pa.Array) -> np.ndarray:
    """Three rows: each edge's origin and target among `urls`, and its length. A redirect has 0."""

    def numbers(names: pa.Array) -> np.ndarray:
        found: np.ndarray = pc.index_in(names, urls).fill_null(-1).to_numpy()
        return found

    lists = table["links"].combine_chunks()
    links, pages = lists.flatten(), numbers(table["url"])
    linked = numbers(links.field("target"))
    is_followed = ~links.field("nofollow").fill_null(False).to_numpy(zero_copy_only=False)
    by_link = np.stack([pages[lists.value_parent_indices()], linked, np.ones_like(linked)])
    by_redirect = np.stack([pages, numbers(table["redirect_to"]), np.zeros_like(pages)])
    edges: np.ndarray = np.concatenate([by_link[:, is_followed], by_redirect], axis=1)
    return edges[:, (edges >= 0).all(axis=0)]
