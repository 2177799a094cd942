"""Mirrors and host aliases: two origins that serve the same content at the same paths."""

from typing import NamedTuple, Self

import xxhash

from indexlib.sources.scope import origin_of, path_of

_LEAST_SHARE = 0.9


class Owner(NamedTuple):
    """Where some content was first seen, in the 64 bits that the frontier keeps for it."""

    origin: int
    path: int

    @classmethod
    def of(cls, url: str) -> Self:
        return cls(origin_hash(origin_of(url)), xxhash.xxh32_intdigest(path_of(url).encode()))

    @classmethod
    def unpack(cls, number: int) -> Self:
        return cls(*divmod(number, 2**32))

    def pack(self) -> int:
        return self.origin << 32 | self.path

    def is_twin_of(self, other: Self) -> bool:
        return self.path == other.path and self.origin != other.origin


def origin_hash(origin: str) -> int:
    return xxhash.xxh32_intdigest(origin.encode())


def is_mirror(shared_pages: int, pages: int, least_pages: int, lead: int = 0) -> bool:
    """Does an origin share enough of its pages with another? Never, if `least_pages` is 0.

    It may be up to `lead` pages ahead, which the other has yet to show.
    """
    return 0 < least_pages <= shared_pages and shared_pages >= _LEAST_SHARE * (pages - lead)
