"""A few bytes about a page's text, which tell a light edit from a replacement on a revisit."""

import struct
from typing import NamedTuple, Self

_FIELDS = struct.Struct("<6H")
# The start of an `indexlib.sketches.SKETCH`, with the low 16 bits of each band and of the title.
_SKETCH = struct.Struct("<" + "H2x" * 4 + "H6xI")
# In a shorter text, a site's template can outweigh all that the page itself says.
_LEAST_FEATURES = 200
_LEAST_KEPT = 0.9


class Gist(NamedTuple):
    title: int
    size: int
    bands: tuple[int, ...]  # min-hashes of the text, mixed with the title

    @classmethod
    def of(cls, sketch: bytes) -> Self:
        *bands, title, size = _SKETCH.unpack_from(sketch)
        return cls(title, min(size, 0xFFFF), tuple(bands))

    def encode(self) -> str:
        return _FIELDS.pack(self.title, self.size, *self.bands).hex()

    @classmethod
    def decode(cls, text: str) -> Self:
        title, size, *bands = _FIELDS.unpack(bytes.fromhex(text))
        return cls(title, size, tuple(bands))

    def resembles(self, other: Self) -> bool:
        """Whether the two have one title, and most of their text in common."""
        return any(ours == theirs for ours, theirs in zip(self.bands, other.bands, strict=True))

    def is_light_edit_of(self, earlier: Self) -> bool:
        is_as_long = self.size >= max(_LEAST_FEATURES, _LEAST_KEPT * earlier.size)
        return self == earlier or (is_as_long and self.resembles(earlier))
