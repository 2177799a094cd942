"""PageRank by power iteration over a SciPy sparse matrix, in a block of rows for each partition.

Whatever a step doesn't pass along a link, at a dangling page or through a discount, rejoins the
random jumps. So the ranks always sum to one. After every few steps the iteration leaps ahead by
reduced rank extrapolation, which halves the steps on graphs of loosely linked sites.
"""

from itertools import combinations_with_replacement, pairwise
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from indexlib.indexing.arrays import Keys, Numbers, Scores
from indexlib.indexing.graph.edges import Edges
from indexlib.indexing.partitions import (
    Partitions,
    Parts,
    block_starts,
    block_sums,
    split_sorted,
    total,
)

DAMPING = 0.85
TOLERANCE = 1e-9  # of the summed change of all ranks in one step

_STEPS_PER_ROUND = 8
# Each step shrinks the change by DAMPING at least, so after these only rounding is left.
_MOST_ROUNDS = 31


def pagerank(
    partitions: Partitions, edges: Parts[Edges], jumps: Parts[Scores], tolerance: float = TOLERANCE
) -> Parts[Scores]:
    """Compute the PageRank of each partition's nodes. A block gets only the ranks that it needs.

    Each page's sum is made in one block, so the result doesn't depend on the partitioning.
    """
    wants = partitions.shuffle(partitions.map(_wants, partitions.by_key, edges))
    blocks = partitions.map(_block, edges, wants)
    steps = [jumps]
    for _ in range(_MOST_ROUNDS):
        for _ in range(_STEPS_PER_ROUND):
            offers = partitions.shuffle(partitions.map(_offers, blocks, steps[-1]))
            passed = partitions.map(_pass_along, blocks, offers)
            sums = partitions.map(_sums, blocks, passed)
            steps.append(partitions.map(_with_jumps, passed, jumps, sums.values))
        recent: Parts[list[Scores]] = Parts(
            [[*own] for own in zip(*(s.values for s in steps), strict=True)]
        )
        change = total(partitions.map(_last_change, blocks, recent).results())
        if not change > tolerance:
            break
        weights = _blending_weights(total(partitions.map(_products, blocks, recent).results()))
        blends = partitions.map(_blend, recent, weights)
        checks = partitions.map(_check_blend, blocks, recent, weights, blends)
        blended_change, negatives = total(checks.results())
        steps = [blends if blended_change < change and not negatives else steps[-1]]
    return steps[-1]


class _Wanted(NamedTuple):
    """The nodes whose ranks one block needs, and how many of its links each has."""

    keys: Keys
    links: Numbers


class _Block(NamedTuple):
    matrix: Any  # entry (j, i) is the weight of the link from i to j
    shares: Scores  # of each node's rank, what one full link passes on
    wanted: list[Numbers]  # by each partition, as rows of this one
    starts: Numbers  # for sums


def _wants(bounds: Keys, edges: Edges) -> list[_Wanted]:
    keys = edges.source_keys
    links = np.bincount(edges.sources, minlength=len(keys))
    return [*map(_Wanted, split_sorted(bounds, keys, keys), split_sorted(bounds, keys, links))]


def _block(edges: Edges, wants: list[_Wanted]) -> _Block:
    wanted = [np.searchsorted(edges.keys, each.keys).astype(np.int32) for each in wants]
    degrees = np.zeros(len(edges.keys))
    for rows, each in zip(wanted, wants, strict=True):
        degrees[rows] += each.links
    shape = len(edges.keys), len(edges.source_keys)
    matrix = sparse.csr_array((edges.weights, edges.sources, edges.offsets.astype(np.int32)), shape)
    # A discount isn't handed to the page's other links: a farm's pages have no other links.
    return _Block(matrix, DAMPING / np.maximum(degrees, 1), wanted, block_starts(edges.keys))


def _offers(block: _Block, ranks: Scores) -> list[Scores]:
    return [*map((ranks * block.shares).take, block.wanted)]


def _pass_along(block: _Block, offers: list[Scores]) -> Scores:
    passed: Scores = block.matrix @ np.concatenate(offers)
    return passed


def _sums(block: _Block, values: Scores) -> Scores:
    return block_sums(block.starts, values)


def _with_jumps(passed: Scores, jumps: Scores, sums: list[Scores]) -> Scores:
    ranks: Scores = passed + (1 - total(sums)) * jumps
    return ranks


def _last_change(block: _Block, steps: list[Scores]) -> Scores:
    return _sums(block, np.abs(steps[-1] - steps[-2]))


def _products(block: _Block, steps: list[Scores]) -> Scores:
    changes = _changes(steps)
    products = np.empty((len(changes), len(changes), len(block.starts)))
    for i, j in combinations_with_replacement(range(len(changes)), 2):
        products[i, j] = products[j, i] = _sums(block, changes[i] * changes[j])
    return products


def _check_blend(block: _Block, steps: list[Scores], weights: Scores, blend: Scores) -> Scores:
    """For `total`: the size of the blended change, and how many ranks are negative."""
    change = _blend(_changes(steps), weights)
    return np.array([_sums(block, np.abs(change)), _sums(block, np.where(blend < 0, 1.0, 0.0))])


def _changes(steps: list[Scores]) -> list[Scores]:
    return [after - before for before, after in pairwise(steps)]


def _blending_weights(products: Scores) -> Scores:
    """The weights under which the steps' changes cancel best, given the changes' inner products."""
    scales = np.sqrt(products.diagonal())
    weights: Scores = np.linalg.lstsq(products / np.outer(scales, scales), 1 / scales)[0] / scales
    weights /= weights.sum()
    return weights


def _blend(steps: list[Scores], weights: Scores) -> Scores:
    """The weighted sum of the last steps."""
    blend = np.zeros(len(steps[0]))
    for weight, step in zip(weights, steps[-len(weights) :], strict=True):
        blend += weight * step
    return blend
