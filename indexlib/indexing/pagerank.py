"""PageRank by power iteration over a SciPy sparse matrix, whole or in blocks of rows.

Whatever a step doesn't pass along a link, at a dangling page or through a discount, rejoins the
random jumps. So the ranks always sum to one.
"""

from typing import Any, NamedTuple

import numpy as np
import numpy.typing as npt
from scipy import sparse

from indexlib.indexing.arrays import Scores
from indexlib.indexing.runner import Runner, Task

DAMPING = 0.85
TOLERANCE = 1e-9  # of the summed change of all ranks in one step

# A cluster is given several steps at a time; those past convergence change nothing.
_STEPS_PER_ROUND = 8


class Walk(NamedTuple):
    ranks: Scores
    has_converged: bool = False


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
    if not len(jumps):
        return jumps
    jumps = jumps / jumps.sum()
    totals = matrix.sum(axis=1)
    shares = np.divide(damping, totals, out=np.zeros(len(totals)), where=totals > 0)
    walk = Walk(jumps)
    while not walk.has_converged:
        walk = advance(walk, [matrix.T @ (shares * walk.ranks)], jumps, tolerance)
    return walk.ranks


def pagerank_of_blocks(runner: Runner, blocks: list[Task[Any]], jumps: Task[Scores]) -> Task[Walk]:
    """The same where each block of rows stays with its worker, and only the ranks travel.

    A block's entry (j, i) is the share of i's rank that j gets. Each row is summed by itself, so
    the result is the same to the last bit however the rows are divided.
    """
    walk = runner.submit(Walk, jumps)
    while not runner.submit(_has_converged, walk).result():
        for _ in range(_STEPS_PER_ROUND):
            passed = [runner.submit(_pass_along, block, walk) for block in blocks]
            walk = runner.submit(advance, walk, passed, jumps)
    return walk


def advance(walk: Walk, passed: list[Scores], jumps: Scores, tolerance: float = TOLERANCE) -> Walk:
    """One step, given the rank that the links passed to each page."""
    if walk.has_converged:
        return walk
    ranks = np.concatenate(passed)
    ranks += (1 - ranks.sum()) * jumps
    return Walk(ranks, not np.abs(ranks - walk.ranks).sum() > tolerance)


def _pass_along(block: Any, walk: Walk) -> Scores:
    return np.empty(0) if walk.has_converged else block @ walk.ranks


def _has_converged(walk: Walk) -> bool:
    return walk.has_converged
