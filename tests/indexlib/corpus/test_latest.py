import numpy as np
import pytest

from indexlib.corpus.latest import latest_records


@pytest.mark.parametrize("count", [0, 1, 2, 500])
def test_the_latest_record_wins_among_keys_that_differ_only_in_their_last_bits(count):
    rng = np.random.default_rng(1)
    high, low = rng.integers(0, 12, (2, count), np.uint64)
    keys, times = high << np.uint64(60) | low, rng.integers(0, 3, count)
    winners = {keys[at]: at for at in sorted(range(count), key=times.__getitem__)}
    assert latest_records(keys, times).tolist() == [winners[key] for key in sorted(winners)]
