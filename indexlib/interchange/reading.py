"""Reading a file in any import format. The format is detected from its bytes."""

import re
from collections.abc import Iterator

from indexlib.errors import InputError
from indexlib.interchange import delimited, jsonl, parquet, trec
from indexlib.interchange.entries import Entry
from indexlib.interchange.rows import RowReader
from indexlib.interchange.warc_reading import WarcReader
from indexlib.interchange.zstd_files import without_zstd
from indexlib.textfiles import open_bytes, wide_encoding

FORMATS = ("jsonl", "csv", "parquet", "warc", "trec")

_SNIFFED_BYTES = 8192
_REFUSED = {
    r"PK\x03\x04|\xd0\xcf\x11\xe0": "is a ZIP or an Office file. Unpack it, or save it as CSV",
    r"BZh[1-9]1AY|\xfd7zXZ": "is compressed, but not with gzip or zstd. Unpack it first",
    r"(?i)%PDF-|\s*<(?:!doctype html|html)": (
        "is one document, not a collection. Crawl the folder it is in: freshdex crawl FOLDER"
    ),
}


class FileReader:
    """Reads the files of one import."""

    def __init__(self, file_format: str | None = None, date_order: str | None = None) -> None:
        self._file_format = file_format
        self._date_order = date_order
        self._warcs = WarcReader()

    def read(self, path: str) -> Iterator[Entry]:
        """The file's entries. InputError means that the rest of it can't be read."""
        with open_bytes(path) as file, without_zstd(file, path) as stream:
            head = stream.peek(_SNIFFED_BYTES)[:_SNIFFED_BYTES]
            if not head:
                raise InputError(f"{path} is empty.")
            match self._file_format or _format_of(head, path):
                case "warc":
                    yield from self._warcs.read(stream, path)
                case "trec":
                    yield from trec.read(stream, path)
                case "parquet":
                    yield from parquet.read(stream, path, RowReader(self._date_order))
                case "jsonl":
                    yield from jsonl.read(stream, path, RowReader(self._date_order))
                case _:
                    yield from delimited.read(stream, path, RowReader(self._date_order))

    def finish(self) -> Iterator[Entry]:
        """After the last file: the records that were left incomplete."""
        return self._warcs.finish()


def _format_of(head: bytes, path: str) -> str:
    if head.startswith(b"PAR1"):
        return "parquet"
    text = head.decode(wide_encoding(head) or "latin-1", "ignore").removeprefix("\xef\xbb\xbf")
    if text.startswith("WARC/"):
        return "warc"
    for signature, advice in _REFUSED.items():
        if re.match(signature, text):
            raise InputError(f"{path} {advice}.")
    if re.match(r"(?:\s|(?:#|//).*\n)*+(?:\{|\[\s*[{\]])", text):
        return "jsonl"
    if re.search(r"\.(?:csv|tsv)(?:\.gz|\.zst)?$", path, re.I):
        return "csv"
    if re.search(r"^\s*<DOC[ >]", text, re.I | re.M):
        return "trec"
    return "jsonl" if re.search(r"\.(?:jsonl?|ndjson)(?:\.gz|\.zst)?$", path, re.I) else "csv"
