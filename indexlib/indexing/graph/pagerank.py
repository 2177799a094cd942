"""PageRank by power iteration over a SciPy sparse matrix, whole or in blocks of rows.

Whatever a step doesn't pass along a link, at a dangling page or through a discount, rejoins the
random jumps. So the ranks always sum to one. After every few steps the iteration leaps ahead by
reduced rank extrapolation, which halves the steps on graphs of loosely linked sites.
"""

import math
from itertools import pairwise
from typing import Any

import numpy as np
import numpy.typing as npt
from scipy import sparse

from indexlib.indexing.arrays import Numbers, Scores
from indexlib.indexing.graph.edges import Edges
from indexlib.indexing.runner import BuildTask, Runner

DAMPING = 0.85
TOLERANCE = 1e-9  # of the summed change of all ranks in one step

_STEPS_PER_ROUND = 8
_ROUNDING = 1e-17


def pagerank(
    links: Any,
    *,
    damping: float = DAMPING,
    teleport: npt.ArrayLike | None = None,
    tolerance: float = TOLERANCE,
) -> Scores:
    """The rank of each page of a square matrix whose entry (i, j) weighs the link from i to j.

    `teleport` weighs the pages that a random jump may land on; by default all alike.
    """
    if not 0 <= damping < 1:
        raise ValueError("damping must be at least 0 and less than 1")
    matrix = sparse.csr_array(links, dtype=np.float64)
    jumps = np.ones(matrix.shape[0]) if teleport is None else np.asarray(teleport, np.float64)
    jumps = jumps / jumps.sum()
    totals = matrix.sum(axis=1)
    shares = np.divide(damping, totals, out=np.zeros(len(totals)), where=totals > 0)
    steps: list[Scores] = [jumps]
    # Each step shrinks the change by `damping` at least; past this many only rounding is left.
    for _ in range(1 + math.ceil(math.log(_ROUNDING, damping)) if damping else 1):
        steps.append(_step([matrix.T @ (shares * steps[-1])], jumps))
        if _has_converged(steps[-2:], tolerance):
            break
        if len(steps) > _STEPS_PER_ROUND:
            steps = [_extrapolated(steps)]
    return steps[-1]


def pagerank_of_blocks(
    runner: Runner, edges: list[BuildTask[Edges]], jumps: BuildTask[Scores]
) -> BuildTask[Scores]:
    """Compute PageRank with each block of the matrix on its own worker. Only the ranks travel.

    Each page's sum is made in one block, so the result doesn't depend on the partitioning.
    """
    degrees = runner.submit(sum, [runner.submit(_links_from, block, jumps) for block in edges])
    blocks = [runner.submit(_transitions, block, degrees) for block in edges]
    steps = [jumps]
    while True:
        for _ in range(_STEPS_PER_ROUND):
            passed = [runner.submit(_pass_along, block, steps[-1]) for block in blocks]
            steps.append(runner.submit(_step, passed, jumps))
        if runner.submit(_has_converged, steps[-2:], TOLERANCE).result():
            return steps[-1]
        steps = [runner.submit(_extrapolated, steps)]


def _links_from(edges: Edges, jumps: Scores) -> Numbers:
    return np.bincount(edges.sources, minlength=len(jumps))


def _transitions(edges: Edges, degrees: Numbers) -> Any:
    """Entry (j, i) is the share of i's rank that j gets."""
    # A discount isn't handed to the page's other links: a farm's pages have no other links.
    shares = (DAMPING / np.maximum(degrees, 1)).take(edges.sources) * edges.weights
    shape = len(edges.offsets) - 1, len(degrees)
    return sparse.csr_array((shares, edges.sources, edges.offsets.astype(np.int32)), shape)


def _pass_along(block: Any, ranks: Scores) -> Scores:
    passed: Scores = block @ ranks
    return passed


def _step(passed: list[Scores], jumps: Scores) -> Scores:
    ranks = np.concatenate(passed)
    ranks += (1 - ranks.sum()) * jumps
    return ranks


def _has_converged(last_two: list[Scores], tolerance: float) -> bool:
    return not np.abs(last_two[1] - last_two[0]).sum() > tolerance


def _extrapolated(steps: list[Scores]) -> Scores:
    """The blend of the steps whose changes cancel best, if that beats the last step."""
    # By einsum, since the last bits of a BLAS product depend on how many threads it has.
    changes = np.array([after - before for before, after in pairwise(steps)])
    products = np.einsum("in,jn->ij", changes, changes)
    scales = np.sqrt(products.diagonal())
    weights = np.linalg.lstsq(products / np.outer(scales, scales), 1 / scales)[0] / scales
    weights /= weights.sum()
    blend = np.zeros(len(steps[0]))
    for weight, step in zip(weights, steps[1:], strict=True):
        blend += weight * step
    change = np.einsum("i,in->n", weights, changes)
    is_better = np.abs(change).sum() < np.abs(changes[-1]).sum() and blend.min() >= 0
    return blend if is_better else steps[-1]
