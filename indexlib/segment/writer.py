"""Encodes a segment's three files. Each function returns a file's parts, to be written in order.

The data file holds what a document alone decides, and never changes. The anchors and the signals
depend on other pages, so a later version may replace them.
"""

from datetime import date
from pathlib import Path
from urllib.parse import unquote

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from indexlib import segment
from indexlib.segment.file import Bytes, SegmentFile, encode_file
from indexlib.segment.inverting import (
    Inversion,
    decode_column,
    encode_column,
    one_array,
    string_buffers,
)
from indexlib.segment.profiles import Profile, encode_profiles
from indexlib.segment.restrictions import encode_rules, rule_and_shown_text
from indexlib.segment.stored import SEPARATOR, STORED_COLUMNS, encode_stored
from indexlib.text import restrictions
from indexlib.text.tokens import PIECE_SEPARATOR

COLUMNS = (
    *STORED_COLUMNS,
    *("headings", "emphasis", "lang", "filetype", "contains", "category", "date", "links"),
    *restrictions.COLUMNS,
)

_EPOCH_DAY = date(1970, 1, 1).toordinal()
_MICROSECONDS_A_DAY = 86_400 * 10**6


def encode_segment(
    table: pa.Table, keys: NDArray[np.uint64], revisions: NDArray[np.uint64]
) -> list[bytes]:
    """The data file of the documents in `table`, which has the corpus's COLUMNS."""
    column = {name: one_array(table[name]) for name in COLUMNS}
    sections = _invert(column)
    sections["keys"] = keys.tobytes()
    sections["revisions"] = revisions.tobytes()
    sections["dates"] = _encode_days(column["date"])
    return encode_file(sections | _encode_profiles(column) | _encode_records(column))


def encode_anchors(texts: pa.Array, langs: pa.Array) -> list[bytes]:
    """The anchors file: for each document, the texts of links to it, joined as pieces."""
    inversion = Inversion(langs)
    inversion.add_text(segment.ANCHOR, texts, has_pieces=True)
    return encode_file(inversion.finish("anchors"))


def encode_signals(
    live: NDArray[np.bool_],
    pagerank: NDArray[np.float64],
    groups: NDArray[np.int32],
    places: NDArray[np.int32],
) -> list[bytes]:
    """The signals file: which documents count in this version, their PageRank, and their copies.

    `groups` numbers each document's group of duplicates, or has 0. `places` orders each group.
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
    return encode_file(sections)


def live_lengths(data: Path, anchors: Path, live: NDArray[np.bool_]) -> tuple[int, ...]:
    """Over the live documents: each field's summed length, then how many have each field."""
    sums, counts = [0] * len(segment.FIELDS), [0] * len(segment.FIELDS)
    for file in (SegmentFile(data), SegmentFile(anchors)):
        for field in range(len(segment.FIELDS)):
            if f"lengths.{field}" in file.sections:
                lengths = decode_column(file.read(f"lengths.{field}"), len(live))[live]
                sums[field], counts[field] = int(lengths.sum()), int(np.count_nonzero(lengths))
    return (*sums, *counts)


def _invert(column: dict[str, pa.Array]) -> dict[str, Bytes]:
    inversion = Inversion(column["lang"])
    inversion.add_text(segment.TEXT, column["text"], column["title"])
    inversion.add_text(segment.TITLE, column["title"])
    inversion.add_text(segment.URL, _readable_urls(column["url"]))
    inversion.add_text(segment.META, column["description"])
    for field, name in ((segment.HEADING, "headings"), (segment.EMPHASIS, "emphasis")):
        inversion.add_text(field, pc.binary_join(column[name], PIECE_SEPARATOR), has_pieces=True)

    rows = np.arange(len(column["id"]))
    in_turn = np.column_stack([rows, rows + len(rows)]).ravel()
    names = pa.concat_arrays([column["id"], column["url"].cast(column["id"].type)]).take(in_turn)
    inversion.add_property(segment.NAME_MARK, 2 * np.arange(len(rows) + 1), names)
    link_counts = pc.list_value_length(column["links"]).fill_null(0).to_numpy()
    targets = pc.struct_field(column["links"].flatten(), "target")
    inversion.add_property(segment.LINK_MARK, np.append(0, link_counts.cumsum()), targets)
    return inversion.finish("words")


def _readable_urls(urls: pa.Array) -> pa.Array:
    """Without the scheme, and with escapes decoded."""
    urls = pc.replace_substring_regex(urls, "^[^/]*//", "", max_replacements=1)
    escaped = pc.match_substring(urls, "%").fill_null(False)
    if not escaped.true_count:
        return urls
    decoded = [unquote(url) for url in urls.filter(escaped).to_pylist()]
    return pc.replace_with_mask(urls, escaped, pa.array(decoded, urls.type))


def _encode_days(dates: pa.Array) -> bytes:
    """As `date.toordinal` counts them, and 0 for none."""
    microseconds = dates.cast(pa.int64()).fill_null(0).to_numpy()
    days = np.clip(microseconds // _MICROSECONDS_A_DAY + _EPOCH_DAY, 1, date.max.toordinal())
    return encode_column(days * dates.is_valid().to_numpy(zero_copy_only=False))


def _encode_profiles(column: dict[str, pa.Array]) -> dict[str, Bytes]:
    site = pc.struct_field(pc.extract_regex(column["url"], "^[^/]*//(?P<site>[^/?#]*)"), "site")
    contains = pc.binary_join(column["contains"], " ")
    joined = _join([site, column["lang"], column["filetype"], column["category"], contains])
    encoded = joined.dictionary_encode()
    distinct = (
        Profile(*(field.decode() for field in profile.split(SEPARATOR)))
        for profile in encoded.dictionary.to_pylist()
    )
    return {
        "profiles": encode_column(encoded.indices.to_numpy()),
        "profiles.distinct": encode_profiles(distinct),
    }


def _encode_records(column: dict[str, pa.Array]) -> dict[str, Bytes]:
    shown, sections = _restrict(column)
    records = _join([shown[name] for name in STORED_COLUMNS])
    return sections | encode_stored(*string_buffers(records))


def _restrict(column: dict[str, pa.Array]) -> tuple[dict[str, pa.Array], dict[str, Bytes]]:
    """The columns without the text that may never be shown, and the sections with the rules."""
    has_limit = pc.or_(column["max_snippet"].is_valid(), column["unavailable_after"].is_valid())
    has_passages = pc.greater(pc.list_value_length(column["nosnippet"]).fill_null(0), 0)
    is_restricted = pc.or_(has_limit, pc.or_(has_passages, column["noarchive"].fill_null(False)))
    if not is_restricted.true_count:
        return column, {}
    names = ("description", "text")
    rows = pa.table({name: column[name] for name in (*names, *restrictions.COLUMNS)})
    rules, *texts = zip(
        *map(rule_and_shown_text, rows.filter(is_restricted).to_pylist()), strict=True
    )
    shown = {
        name: pc.replace_with_mask(column[name], is_restricted, pa.array(new, column[name].type))
        for name, new in zip(names, texts, strict=True)
    }
    documents = pc.indices_nonzero(is_restricted).to_pylist()
    return column | shown, encode_rules(len(rows), dict(zip(documents, rules, strict=True)))


def _join(arrays: list[pa.Array]) -> pa.Array:
    return pc.binary_join_element_wise(
        *(array.cast(pa.large_binary()) for array in arrays),
        pa.scalar(SEPARATOR, pa.large_binary()),
        null_handling="replace",
    )
