"""Profiles: the combinations of keyword field values that a segment's documents have.

A segment stores each distinct profile once, and for each document the number of its profile. That
one column answers both the filters and the facets.
"""

import json
from collections.abc import Iterable, Mapping

from indexlib.schema import KEYWORD_FIELDS
from indexlib.segment.file import SegmentFile

# The value of each keyword field, or "". The items of a list have a space between them.
Profile = Mapping[str, str]

# Format 1 stores a profile as a list of these values, without their names.
_FORMAT_1_FIELDS = ("site", "lang", "filetype", "category", "contains")


def encode_profiles(profiles: Iterable[Profile]) -> bytes:
    """A JSON list of objects, without the empty values."""
    stored = [{name: value for name, value in each.items() if value} for each in profiles]
    return json.dumps(stored, separators=(",", ":")).encode()


def read_profiles(file: SegmentFile) -> list[Profile]:
    """The distinct profiles. A field that the segment lacks is empty in all of them."""
    empty = {field.name: "" for field in KEYWORD_FIELDS}
    return [
        empty | (each if isinstance(each, dict) else dict(zip(_FORMAT_1_FIELDS, each, strict=True)))
        for each in json.loads(bytes(file.read("profiles.distinct")))
    ]
