"""The one reader of users' text files, however an editor or a spreadsheet saved them.

It takes UTF-8 and UTF-16 with or without a byte order mark, UTF-32 with one, legacy encodings,
any line ending, and gzip. Lines are streamed, so a file may be huge, or a pipe.
"""

import codecs
import io
import os
import re
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from indexlib.errors import InputError

MAX_LINE_CHARACTERS = 64 * 1024 * 1024

FilePath = str | os.PathLike[str]

_SAMPLE_BYTES = 64 * 1024
_LEAST_EVIDENCE = 6
_LATIN = ("cp1252", "cp1250", "iso8859-2", "cp1254", "cp1257")
_OTHER_ALPHABETS = ("cp1251", "koi8-r", "cp866", "cp1253", "cp1255", "cp1256", "cp874")
_MULTIBYTE = ("cp932", "euc_jis_2004", "cp949", "gb18030", "big5hkscs")
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


def numbered_lines(path: FilePath) -> Iterator[tuple[int, str]]:
    """Every line with its number, from 1, and without its line ending. `-` is standard input."""
    with open_bytes(path) as stream:
        for number, line in enumerate(decoded_lines(stream, path), 1):
            yield number, line.removesuffix("\n")


def content_lines(path: FilePath) -> Iterator[tuple[int, str]]:
    """The numbered lines that are neither blank nor `#` comments, without surrounding space."""
    for number, line in numbered_lines(path):
        content = line.strip()
        if content and not content.startswith("#"):
            yield number, content


def read_text(path: FilePath) -> str:
    """The whole file, with `\\n` line endings."""
    with open_bytes(path) as stream:
        return "".join(decoded_lines(stream, path))


@contextmanager
def open_bytes(path: FilePath) -> Iterator[io.BufferedReader]:
    """Open a user's file, unzipping it if its bytes are gzip. Its faults become InputError."""
    with ExitStack() as stack:
        try:
            source = sys.stdin.fileno() if path == "-" else path
            raw = stack.enter_context(io.FileIO(source, closefd=path != "-"))
        except OSError as error:
            raise InputError(f"Can't read {path}: {error.strerror}. Check the path.") from error
        stream: io.BufferedReader = io.BufferedReader(raw, _SAMPLE_BYTES)
        if not stream.peek(2).startswith(b"\x1f\x8b"):
            yield stream
            return
        import gzip
        import zlib

        try:
            yield io.BufferedReader(gzip.GzipFile(fileobj=stream), _SAMPLE_BYTES)
        except (EOFError, gzip.BadGzipFile, zlib.error) as error:
            raise InputError(
                f"{path} is a damaged or unfinished gzip file ({error}). Get a whole copy."
            ) from error


def wide_encoding(start: bytes) -> str | None:
    """The UTF-16 or UTF-32 codec of text that begins so, if it is one of those."""
    for mark, encoding in _MARKS:
        if start.startswith(mark):
            return encoding
    sample = start[:512]
    even, odd = sample[0::2].count(0), sample[1::2].count(0)
    if max(even, odd) > len(sample) // 8 and min(even, odd) <= max(even, odd) // 8:
        return "utf-16-be" if even > odd else "utf-16-le"
    return None


def guess_legacy_encoding(data: bytes) -> str:
    """The most likely codec for bytes that aren't UTF-8."""
    runs = [len(run) for run in re.findall(rb"[\x80-\xff]+", data)]
    if sum(runs) < _LEAST_EVIDENCE and max(runs, default=0) < 4:
        return "cp1252"
    import chardet

    # Accented Latin letters stand alone or in pairs; the letters of other alphabets make words.
    is_latin = sum(length for length in runs if length > 2) < sum(runs) / 4
    candidates = _MULTIBYTE + (_LATIN if is_latin else _LATIN + _OTHER_ALPHABETS)
    found = chardet.detect(data, include_encodings=candidates, compat_names=False)
    return found["encoding"] or "cp1252"


def decoded_lines(stream: io.BufferedReader, name: FilePath) -> Iterator[str]:
    """The lines of an open file, each ending in `\\n` but perhaps the last."""
    sample = stream.peek(_SAMPLE_BYTES)
    wide = wide_encoding(sample)
    text = io.TextIOWrapper(stream, wide or "utf-8", "replace" if wide else "surrogateescape")
    legacy = None
    for number, line in enumerate(iter(lambda: text.readline(MAX_LINE_CHARACTERS + 1), ""), 1):
        if len(line) > MAX_LINE_CHARACTERS:
            raise InputError(
                f"{name}, line {number}: longer than {MAX_LINE_CHARACTERS:,} characters. "
                "Put one record on each line."
            )
        if "\0" in line and line.count("\0") > 1:
            raise InputError(f"{name}, line {number}: this isn't text. Save it as UTF-8 text.")
        if not line.isascii() and not _is_unicode(line):
            raw = line.encode("utf-8", "surrogateescape")
            legacy = legacy or guess_legacy_encoding(raw if raw.strip() not in sample else sample)
            line = raw.decode(legacy, "replace")
        # Files joined with `cat` have a mark at the start of each part.
        yield line.lstrip("\ufeff").replace("\0", " ")


def _is_unicode(line: str) -> bool:
    try:
        line.encode()
    except UnicodeEncodeError:
        return False
    return True
