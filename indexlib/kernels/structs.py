"""The shapes of the tuples that Python and the kernels exchange."""

from collections.abc import Sequence
from typing import Any

from indexlib.kernels._native import Word

# A word, the bits of the fields to score it in, and its weight.
BoundTerm = tuple[Word, int, float]
# Words with their offsets, and the phrase's width in positions.
BoundPhrase = tuple[Sequence[tuple[Word, int]], int]
# A kind of condition and its operands, nested. search/shard/binder.py makes them.
Condition = tuple[Any, ...]
