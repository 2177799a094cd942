import numpy as np

from indexlib.indexing.arrays import NONE
from indexlib.indexing.stamps import StampTable, stamps_of


def stamps(*pages):
    keys, revisions = np.array([(high << 32 | low, rev) for high, low, rev in pages], np.uint64).T
    return stamps_of(keys, revisions)


def test_pages_whose_keys_share_their_high_half_are_told_apart():
    table = StampTable(stamps((1, 0, 9), (5, 1, 0xF0), (5, 2, 0x10), (7, 0, 9)))
    pages, is_unchanged = table.find(stamps((5, 2, 0x10), (5, 1, 0xF0), (7, 0, 8), (6, 0, 9)))
    assert pages.tolist() == [2, 1, 3, NONE]
    assert is_unchanged.tolist() == [True, True, False, False]
