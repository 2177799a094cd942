"""Encodes a segment's three files. Each function returns a file's parts, to be written in order.

The data file depends only on its own documents, and never changes. The anchors and the signals
depend on other pages, so a later version may replace them.
"""

from collections.abc import Iterable
from datetime import date
from itertools import groupby
from pathlib import Path
from urllib.parse import unquote

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from indexlib import schema, segment
from indexlib.segment.file import Sections, SegmentFile, encode_file
from indexlib.segment.inverting import (
    LexiconBuilder,
    decode_column,
    encode_column,
    one_array,
    string_buffers,
)
from indexlib.segment.outlines import OutlineEncoder
from indexlib.segment.profiles import encode_profiles
from indexlib.segment.restrictions import (
    SHOWN_COLUMNS,
    Restriction,
    encode_rules,
    rule_and_shown_fields,
)
from indexlib.segment.stored import SEPARATOR, StoredEncoder
from indexlib.text import restrictions
from indexlib.text.tokens import PIECE_SEPARATOR

_EPOCH_DAY = date(1970, 1, 1).toordinal()
_MICROSECONDS_A_DAY = 86_400 * 10**6


def encode_segment(tables: Iterable[pa.Table]) -> list[bytes]:
    """The data file of the documents in `tables`, of which only one is held at a time.

    They have the INDEXED_COLUMNS, `key` and `revision`.
    """
    lexicon, attributes, records = LexiconBuilder(), _Attributes(), _Records()
    for table in tables:
        column = dict(zip(table.column_names, map(one_array, table.columns), strict=True))
        _invert(column, lexicon)
        attributes.add(column)
        records.add(column)
    return encode_file(lexicon.finish("words") | attributes.finish() | records.finish())


def encode_anchors(texts: pa.Array, langs: pa.Array) -> list[bytes]:
    """The anchors file: for each document, the texts of links to it, joined as pieces."""
    lexicon = LexiconBuilder()
    lexicon.add_documents(langs)
    lexicon.add_text("anchor", texts, has_pieces=True)
    return encode_file(lexicon.finish("anchors"))


def encode_signals(
    live: NDArray[np.bool_],
    pagerank: NDArray[np.float64],
    groups: NDArray[np.int32],
    places: NDArray[np.int32],
    change_times: NDArray[np.int64],
) -> list[bytes]:
    """The signals file: which documents count in this version, their PageRank, and their copies.

    `groups` numbers each document's group of duplicates, or has 0. `places` orders each group.
    `change_times` are in microseconds. They lie here because a page can return to an earlier text.
    """
    ranks = pagerank.astype("<f4")
    distinct = ranks[live]
    if len(distinct) and (distinct == distinct[0]).all():
        ranks = distinct[:1]
    sections = {"pageranks": ranks.tobytes()}
    if not live.all():
        sections["live"] = np.packbits(live, bitorder="little").tobytes()
    if groups.any():
        sections["grouped"] = np.packbits(groups != 0, bitorder="little").tobytes()
        sections["groups"] = encode_column(groups)
        sections["places"] = encode_column(places)
    return encode_file(sections | _encode_change_times(change_times, live))


def live_lengths(data: Path, anchors: Path, live: NDArray[np.bool_]) -> tuple[int, ...]:
    """Over the live documents: each field's summed length, then how many have each field."""
    sums, counts = [0] * len(segment.FIELDS), [0] * len(segment.FIELDS)
    for file in (SegmentFile(data), SegmentFile(anchors)):
        for field in range(len(segment.FIELDS)):
            if f"lengths.{field}" in file.sections:
                lengths = decode_column(file.read(f"lengths.{field}"), len(live))[live]
                sums[field], counts[field] = int(lengths.sum()), int(np.count_nonzero(lengths))
    return (*sums, *counts)


def _invert(column: dict[str, pa.Array], lexicon: LexiconBuilder) -> None:
    lexicon.add_documents(column["lang"])
    texts = column | {"url": _readable_urls(column["url"])}
    for field in schema.TEXT_FIELDS:
        if sources := [texts[name] for name in field.columns]:
            has_pieces = any(pa.types.is_list(source.type) for source in sources)
            joined = (_as_strings(source, PIECE_SEPARATOR) for source in sources)
            lexicon.add_text(field.name, *joined, has_pieces=has_pieces)

    rows = np.arange(len(column["id"]))
    in_turn = np.column_stack([rows, rows + len(rows)]).ravel()
    names = pa.concat_arrays([column["id"], column["url"].cast(column["id"].type)]).take(in_turn)
    lexicon.add_property(segment.NAME_MARK, 2 * np.arange(len(rows) + 1), names)
    link_counts = pc.list_value_length(column["links"]).fill_null(0).to_numpy()
    targets = pc.struct_field(column["links"].flatten(), "target")
    lexicon.add_property(segment.LINK_MARK, np.append(0, link_counts.cumsum()), targets)


def _as_strings(values: pa.Array, separator: str) -> pa.Array:
    """Join each list's items, or spell out a flag. A column of strings is returned as it is."""
    if pa.types.is_boolean(values.type):
        return pc.if_else(values, "true", None)
    return pc.binary_join(values, separator) if pa.types.is_list(values.type) else values


def _readable_urls(urls: pa.Array) -> pa.Array:
    """Without the scheme, and with escapes decoded."""
    urls = pc.replace_substring_regex(urls, "^[^/]*//", "", max_replacements=1)
    escaped = pc.match_substring(urls, "%").fill_null(False)
    if not escaped.true_count:
        return urls
    decoded = [unquote(url) for url in urls.filter(escaped).to_pylist()]
    return pc.replace_with_mask(urls, escaped, pa.array(decoded, urls.type))


def _encode_days(dates: pa.Array) -> bytes:
    """A column of days as `date.toordinal` counts them, with 0 for no date."""
    microseconds = dates.cast(pa.int64()).fill_null(0).to_numpy()
    days = np.clip(microseconds // _MICROSECONDS_A_DAY + _EPOCH_DAY, 1, date.max.toordinal())
    return encode_column(days * dates.is_valid().to_numpy(zero_copy_only=False))


def _encode_seconds_of_day(dates: pa.Array) -> bytes:
    microseconds = dates.cast(pa.int64()).fill_null(0).to_numpy()
    return encode_column(microseconds % _MICROSECONDS_A_DAY // 10**6)


def _encode_change_times(
    microseconds: NDArray[np.int64], live: NDArray[np.bool_]
) -> dict[str, bytes]:
    """The earliest time, and each document's distance from it, in milliseconds."""
    times = np.maximum(microseconds // 1000, 1)  # 0 stands for unknown
    first = int(times[live].min()) if live.any() else 0
    distances = np.where(live, times - first, 0)
    return {
        "changes.first": first.to_bytes(8, "little"),
        "changes.low": encode_column(distances & 0xFFFFFFFF),
        "changes.high": encode_column(distances >> 32),
    }


class _Attributes:
    """The sections that have a number for each document: keys, dates and profiles."""

    def __init__(self) -> None:
        self._names = [field.name for field in schema.KEYWORD_FIELDS]
        self._keys: list[bytes] = []
        self._revisions: list[bytes] = []
        self._dates: list[pa.Array] = []
        self._profiles: list[NDArray[np.uint32]] = []
        self._numbers: dict[bytes, int] = {}  # of the distinct profiles

    def add(self, column: dict[str, pa.Array]) -> None:
        self._keys.append(column["key"].to_numpy().tobytes())
        self._revisions.append(column["revision"].to_numpy().tobytes())
        self._dates.append(column["date"])
        site = pc.extract_regex(column["url"], "^[^/]*//(?P<site>[^/?#]*)")
        values = column | {"site": pc.struct_field(site, "site")}
        encoded = _join(
            [_as_strings(values[name], " ") for name in self._names]
        ).dictionary_encode()
        known = self._numbers
        numbers = [known.setdefault(each, len(known)) for each in encoded.dictionary.to_pylist()]
        self._profiles.append(np.array(numbers, np.uint32)[encoded.indices.to_numpy()])

    def finish(self) -> Sections:
        dates = pa.concat_arrays(self._dates)
        sections: Sections = {"keys": self._keys, "revisions": self._revisions}
        sections["dates"] = _encode_days(dates)
        if seconds := _encode_seconds_of_day(dates):
            sections["dates.seconds"] = seconds
        sections["profiles"] = encode_column(np.concatenate(self._profiles))
        sections["profiles.distinct"] = encode_profiles(
            dict(zip(self._names, map(bytes.decode, profile.split(SEPARATOR)), strict=True))
            for profile in self._numbers
        )
        return sections


class _Records:
    """The sections with what may be shown of each document, and the rules for showing it."""

    def __init__(self) -> None:
        self._documents = 0
        self._rules: dict[int, Restriction] = {}
        self._outlines = OutlineEncoder()
        self._stored = StoredEncoder()

    def add(self, column: dict[str, pa.Array]) -> None:
        shown, rules = _restrict(column)
        self._rules |= {self._documents + row: rule for row, rule in rules.items()}
        self._documents += len(column["id"])
        fields = shown | {"sections": self._outlines.add(shown)}
        starts, records = string_buffers(_join([fields[name] for name in schema.STORED_FIELDS]))
        ends = np.frombuffer(starts, np.int64)[1:]
        self._stored.add((ends + self._stored.size).tobytes(), records[: ends[-1]])

    def finish(self) -> Sections:
        rules = encode_rules(self._documents, self._rules) if self._rules else {}
        return {**rules, **self._outlines.finish(), **self._stored.finish()}


def _restrict(column: dict[str, pa.Array]) -> tuple[dict[str, pa.Array], dict[int, Restriction]]:
    """The columns without the text that may never be shown, and the restricted rows' rules."""
    has_limit = pc.or_(column["max_snippet"].is_valid(), column["unavailable_after"].is_valid())
    has_passages = pc.greater(pc.list_value_length(column["nosnippet"]).fill_null(0), 0)
    is_restricted = pc.or_(has_limit, pc.or_(has_passages, column["noarchive"].fill_null(False)))
    if not is_restricted.true_count:
        return column, {}
    rows = pa.table({name: column[name] for name in (*SHOWN_COLUMNS, *restrictions.COLUMNS)})
    rules, fields = zip(
        *map(rule_and_shown_fields, rows.filter(is_restricted).to_pylist()), strict=True
    )
    # Arrow can't replace lists in place, so the new values are appended and then taken.
    order = np.arange(len(rows))
    order[is_restricted.to_numpy(zero_copy_only=False)] = len(rows) + np.arange(len(rules))
    shown = {}
    for name in SHOWN_COLUMNS:
        new = pa.array([each[name] for each in fields], column[name].type)
        shown[name] = pa.concat_arrays([column[name], new]).take(order)
    documents = pc.indices_nonzero(is_restricted).to_pylist()
    return column | shown, dict(zip(documents, rules, strict=True))


def _join(arrays: list[pa.Array]) -> pa.Array:
    """Each row's values, with a SEPARATOR between them. A null is empty."""
    # Arrow's time goes by the number of values, so neighbouring columns of nulls count as one.
    parts: list[pa.Array | pa.Scalar] = []
    for is_null, run in groupby(arrays, lambda array: array.null_count == len(array)):
        if is_null:
            parts.append(pa.scalar(SEPARATOR * (len([*run]) - 1), pa.large_binary()))
        else:
            parts += (array.cast(pa.large_binary()) for array in run)
    if isinstance(parts[0], pa.Scalar) and len(parts) == 1:
        return pa.repeat(parts[0], len(arrays[0]))
    return pc.binary_join_element_wise(
        *parts,
        pa.scalar(SEPARATOR, pa.large_binary()),
        null_handling="replace",
    )
