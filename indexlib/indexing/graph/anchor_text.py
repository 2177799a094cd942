"""The anchor text that each page is credited with, damped so that repeating a link earns little.

Within its own site, a text that n pages use counts 1 + log2(n) times, but once if it is on most
of the site's pages, as menus are. Another site is credited with a few texts, once each.
"""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from indexlib.indexing.arrays import NONE, Numbers, run_lengths, run_starts, stable_order
from indexlib.indexing.catalogue import Catalogue
from indexlib.indexing.duplicates import Duplicates
from indexlib.indexing.graph.edges import FULL_LINKS_WITHIN_SITE, Incoming, Mentions
from indexlib.indexing.graph.nodes import Nodes
from indexlib.text.tokens import PIECE_SEPARATOR
from indexlib.urls import document_key

TEXTS_FROM_OWN_SITE = 512
TEXTS_FROM_OTHER_SITE = 4

_SEPARATOR = pa.scalar(PIECE_SEPARATOR, pa.large_string())


class Anchors(NamedTuple):
    """Some pages, and the texts of each, joined."""

    pages: Numbers
    texts: pa.Array


def credit_anchors(nodes: Nodes, pieces: list[list[Incoming]]) -> Anchors:
    """The anchor text of one partition's nodes. Its order depends on nothing but the texts."""
    *columns, strings = zip(*(each.mentions for piece in pieces for each in piece), strict=True)
    targets, sites, text_keys, counts = map(np.concatenate, columns)
    rows = np.flatnonzero(text_keys != np.uint64(document_key("")))
    rows = rows[np.argsort(text_keys[rows])]
    rows = rows[stable_order(np.unique(sites[rows], return_inverse=True)[1])]
    rows = rows[stable_order(targets[rows])]
    starts = run_starts(targets[rows], sites[rows], text_keys[rows])
    counts, rows = np.add.reduceat(counts[rows], starts), rows[starts]
    mentions = Mentions(targets[rows], sites[rows], text_keys[rows], counts, None)

    credited = np.repeat(rows, _repeats(mentions, nodes))
    starts = run_starts(targets[credited])
    lists = pa.LargeListArray.from_arrays(
        np.append(starts, len(credited)), pa.concat_arrays(strings).take(credited)
    )
    return Anchors(nodes.pages[targets[credited[starts]]], pc.binary_join(lists, _SEPARATOR))


def _repeats(mentions: Mentions, nodes: Nodes) -> Numbers:
    """How often each text counts. The mentions are distinct, and sorted by target and site."""
    targets, sites, _, counts, _ = mentions
    is_own_site = sites == nodes.sites[targets]
    is_menu = (counts > FULL_LINKS_WITHIN_SITE) & (2 * counts > nodes.site_sizes[targets])
    repeats = np.where(is_own_site & ~is_menu, np.frexp(counts)[1], 1)

    starts = run_starts(targets, sites)
    firsts = np.repeat(starts, run_lengths(starts, len(targets)))
    order = stable_order(counts.max(initial=0) - counts)
    order = order[stable_order(firsts[order])]
    places = np.empty(len(targets), np.intp)
    places[order] = np.arange(len(targets)) - firsts
    # A group is allowed what its pages would be if they were apart, up to one page's most.
    from_others = np.minimum(
        TEXTS_FROM_OTHER_SITE * nodes.page_counts[targets], TEXTS_FROM_OWN_SITE
    )
    is_home = is_own_site | nodes.has_copy_on(targets, sites)
    allowed = np.where(is_home, TEXTS_FROM_OWN_SITE, from_others)
    return np.where(places < allowed, repeats, 0)


class AnchorTable(NamedTuple):
    rows: Numbers  # for each page, its row in `texts`; row 0 is empty
    texts: pa.Array

    def of(self, pages: Numbers) -> pa.Array:
        """A string for each page; an empty one for NONE."""
        return self.texts.take(np.where(pages == NONE, 0, self.rows[pages])).cast(pa.string())


def join_anchors(catalogue: Catalogue, duplicates: Duplicates, parts: list[Anchors]) -> AnchorTable:
    """Each copy gets the texts of its whole group, so a filter that picks it loses no word."""
    rows = np.zeros(len(catalogue.keys), np.int32)
    credited = np.concatenate([np.empty(0, np.intp), *(part.pages for part in parts)])
    rows[credited] = np.arange(1, len(credited) + 1)
    rows[duplicates.aliases] = rows[duplicates.representatives]
    texts = pa.concat_arrays([pa.array([""], pa.large_string()), *(part.texts for part in parts)])
    return AnchorTable(rows, texts)
