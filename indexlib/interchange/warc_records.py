"""Reading the records of WARC files, and joining those that were split into parts."""

import io
from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

from warcio.archiveiterator import WARCIterator
from warcio.exceptions import ArchiveLoadFailed
from warcio.statusandheaders import StatusAndHeadersParserException

from indexlib.errors import InputError
from indexlib.interchange.entries import MAX_RECORD_BYTES, Rejected
from indexlib.interchange.headers import header_mapping

_TYPES_WITH_CONTENT = ("response", "resource", "conversion", "revisit", "continuation")
_BYTES_PER_READ = 1 << 20


class WarcRecord(NamedTuple):
    place: str  # the file and the record's number, for a message
    fields: dict[str, str]  # the WARC headers, with names in lower case
    block: bytes


def read_records(stream: io.BufferedReader, name: str) -> Iterator[WarcRecord | Rejected]:
    """The records of one file that can hold a page, or a part of one."""
    number = 0
    try:
        records = WARCIterator(stream, no_record_parse=True)
        records.INC_RECORD = ""  # or warcio prints a warning of its own
        for number, entry in enumerate(records, 1):
            if found := _read_record(records, entry, f"{name}, record {number}"):
                yield found
    except (ArchiveLoadFailed, StatusAndHeadersParserException, AttributeError) as error:
        raise InputError(
            f"{name}, record {number + 1}: this isn't a WARC record. `warcio check` may say more."
        ) from error
    # warcio takes the error of a compressed file that ends early for its end. This raises it again.
    stream.read(1)


def _read_record(records: Any, entry: Any, place: str) -> WarcRecord | Rejected | None:
    is_wanted = entry.rec_type in _TYPES_WITH_CONTENT
    block = io.BytesIO()
    while entry.length and (piece := entry.raw_stream.read(_BYTES_PER_READ)):
        if is_wanted and entry.length <= MAX_RECORD_BYTES:
            block.write(piece)
    if not entry.rec_headers.get_header("Content-Length") or entry.raw_stream.limit > 0:
        raise InputError(f"{place}: the file ends in the middle of it. Get a whole copy.")
    errors_before = records.err_count
    records.read_to_end()
    if not is_wanted:
        return None
    if records.err_count > errors_before:
        return Rejected(place, "it is longer than its Content-Length says")
    if entry.length > MAX_RECORD_BYTES:
        return too_large(place)
    return WarcRecord(place, header_mapping(entry.rec_headers.headers), block.getvalue())


def too_large(place: str) -> Rejected:
    return Rejected(place, f"it is larger than {MAX_RECORD_BYTES >> 20} MB")


class ContinuationJoiner:
    """Joins a record to its `continuation` records, which may be in any file and in any order."""

    def __init__(self) -> None:
        self._waiting: defaultdict[str, dict[int, WarcRecord]] = defaultdict(dict)
        self._joined: set[str] = set()

    def join(self, record: WarcRecord) -> WarcRecord | Rejected | None:
        """The whole record, or None while segments of it are still to come."""
        fields = record.fields
        is_continuation = fields["warc-type"] == "continuation"
        number = fields.get("warc-segment-number", "")
        if not number and not is_continuation:
            return record
        origin = fields.get("warc-segment-origin-id" if is_continuation else "warc-record-id", "")
        if not (number.isdecimal() and len(number) < 10):
            return Rejected(record.place, "its WARC-Segment-Number is no number")
        if origin in self._joined:  # a file was named twice
            return None
        segments = self._waiting[origin]
        segments[int(number)] = record
        last = segments[max(segments)]
        total = last.fields.get("warc-segment-total-length")
        if total is None or sorted(segments) != [*range(1, len(segments) + 1)]:
            return None
        self._joined.add(origin)
        first = self._waiting.pop(origin)[1]
        block = b"".join(segments[number].block for number in sorted(segments))
        if total.lstrip("0") != str(len(block)):
            return Rejected(first.place, "its segments don't add up to their stated length")
        if len(block) > MAX_RECORD_BYTES:
            return too_large(first.place)
        truncation = {name: last.fields[name] for name in last.fields.keys() & {"warc-truncated"}}
        return WarcRecord(first.place, first.fields | truncation, block)

    def unfinished(self) -> Iterator[Rejected]:
        """After the last file: the records that lack a segment."""
        for segments in self._waiting.values():
            yield Rejected(
                segments[min(segments)].place,
                "a segment of it is missing. Import all files of the archive in one command",
            )
