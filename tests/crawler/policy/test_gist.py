import numpy as np

from crawler.policy.gist import Gist
from indexlib.sketches import SKETCH


def test_a_gist_takes_the_low_bits_of_a_sketch():
    sketch = np.zeros(1, SKETCH)
    sketch["bands"] = [0x10001, 0x20002, 0x30003, 0x40004]
    sketch["title"], sketch["size"] = 0x7777_0005, 70_000
    gist = Gist.of(sketch.tobytes())
    assert gist == Gist(title=5, size=0xFFFF, bands=(1, 2, 3, 4))
    assert Gist.decode(gist.encode()) == gist
