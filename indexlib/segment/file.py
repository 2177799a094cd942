"""The container format of a segment's files: named sections, checksummed a page at a time.

    magic, 8 bytes | format version, 4 | size of the contents, 4 | size of the body, 8
    contents: JSON, each section's offset and size
    the sections, each aligned to 8 bytes
    padding                                        the body is all of the above
    a checksum of 8 bytes for each 512 of the body; for each 16 KiB in version 1

The file's length tells those two apart, so damage is never mistaken for a new version.
Files of version 1 are read too. They lack the sections that came later.
"""

import json
import mmap
import struct
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from indexlib.kernels import damaged
from indexlib.kernels._native import CHECKED_PAGE, PADDING, MappedFile, page_checksums
from indexlib.storage.store import refuse_newer

FORMAT_VERSION = 2
_MAGIC = b"FDXINDEX"
_HEADER = struct.Struct("<8sIIQ")
_PAGE_SIZES = (CHECKED_PAGE, 16384)

Bytes = bytes | bytearray | memoryview
Sections = dict[str, Bytes | list[bytes]]  # a long one may be given in parts


def encode_file(sections: Mapping[str, Bytes | list[bytes]]) -> list[bytes]:
    """The parts of a file, to be written in order."""
    places, end = {}, 0
    body: list[bytes] = []
    for name, section in sections.items():
        parts = section if isinstance(section, list) else [bytes(section)]
        size = sum(map(len, parts))
        places[name] = (end, size)
        body += [*parts, bytes(-size % 8)]
        end += size + -size % 8
    contents = json.dumps(places, separators=(",", ":")).encode()
    contents += b" " * (-len(contents) % 8)
    body_size = _HEADER.size + len(contents) + end + PADDING
    header = _HEADER.pack(_MAGIC, FORMAT_VERSION, len(contents), body_size)
    body = [header, contents, *body, bytes(PADDING)]
    return [*body, page_checksums(body)]


class Section(NamedTuple):
    """A named part of a mapped file."""

    file: MappedFile
    offset: int
    size: int


class SegmentFile:
    """A memory-mapped file of a segment, or its bytes. It stays readable after it is deleted."""

    def __init__(self, content: Path | bytes) -> None:
        path = content if isinstance(content, Path) else "a file in memory"
        self._memory = memoryview(_map(content) if isinstance(content, Path) else content)
        header = bytes(self._memory[: _HEADER.size])
        if len(header) < _HEADER.size or not header.startswith(_MAGIC):
            raise damaged(str(path), "it has no header")
        _, version, contents_size, self._body_size = _HEADER.unpack(header)
        sums = len(self._memory) - self._body_size
        page = next((size for size in _PAGE_SIZES if sums == 8 * -(-self._body_size // size)), 0)
        if not page:
            raise damaged(str(path), "its length is not what its header says")
        name = str(path).encode(errors="replace").decode()
        self._mapped = MappedFile(self._memory, self._body_size, page, name)
        start = _HEADER.size + contents_size
        self._mapped.verify(0, start)
        refuse_newer(str(path), version, FORMAT_VERSION)
        contents = json.loads(bytes(self._memory[_HEADER.size : start]))
        self.sections = {
            name: Section(self._mapped, start + offset, size)
            for name, (offset, size) in contents.items()
        }

    def verify(self) -> None:
        """Raise DamagedError unless the whole file is as it was written."""
        self._mapped.verify(0, self._body_size)

    def read(self, name: str, start: int = 0, length: int | None = None) -> memoryview:
        """The verified bytes of a section, or `length` of them from `start` on."""
        _, offset, size = self.sections[name]
        offset, size = offset + start, size - start if length is None else length
        self._mapped.verify(offset, size)
        return self._memory[offset : offset + size]


def _map(path: Path) -> mmap.mmap | bytes:
    with path.open("rb") as file:
        return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) if file.read(1) else b""
