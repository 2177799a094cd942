"""A document's profile: the properties that many documents share.

A segment stores each distinct profile once, and a small number for each document. That one column
answers both the filters and the facets.
"""

import json
from collections.abc import Iterable
from typing import NamedTuple

from indexlib.segment.file import SegmentFile


class Profile(NamedTuple):
    site: str
    lang: str
    filetype: str
    category: str
    contains: str  # words, a space between them


def encode_profiles(profiles: Iterable[Profile]) -> bytes:
    return json.dumps(list(profiles), separators=(",", ":")).encode()


def read_profiles(file: SegmentFile) -> list[Profile]:
    return [Profile(*fields) for fields in json.loads(bytes(file.read("profiles.distinct")))]
