from collections.abc import Iterable, Sequence
from typing import Any

from selectolax.lexbor import LexborNode
from typing_extensions import Buffer

CHECKED_PAGE: int
PADDING: int
STORED_PAGE: int

# The offsets and the data of an Arrow array of large strings.
_Strings = tuple[Buffer, Buffer]
# A word, the bits of the fields to score it in, and its weight.
_Term = tuple[Word, int, float]
# Nested tuples; indexlib.search.shard.conditions makes them.
_Condition = tuple[Any, ...]
# Words with their offsets, and the width in positions.
_Phrase = tuple[Sequence[tuple[Word, int]], int]
# Each section's file, offset and size.
_Sections = dict[str, tuple[MappedFile, int, int]]
# Id, URL, title, description, text, highlights, number, segment, profile, day and PageRank.
_Document = tuple[str, str, str, str, str, list[tuple[int, int]], int, int, int, int, float]
_Signals = tuple[float, float, float, float]

def use_avx2(wanted: bool, /) -> bool:
    """Choose the AVX2 or the portable decoder. Returns whether AVX2 is now in use."""

def set_deadline(seconds: float, /) -> None:
    """For this thread. Once it has passed, the searching kernels raise OutOfTimeError."""

def tokenize(text: str, /) -> list[tuple[str, int, int]]:
    """Each token as it is written, its position and its role."""

def join_blocks(text: str, /) -> str:
    """Tidy a text whose blocks are separated by NUL: a line for each, with single spaces."""

def one_line(text: str, /) -> str:
    """Tidy a text, with a space between its blocks."""

def tidy_lines(blocks: Iterable[str], longest: int = ...) -> list[str]:
    """Each block as one line, but for those that are then empty or longer than `longest`."""

def features_of(text: bytes, /) -> tuple[list[int], int, bytes]:
    """A sketch's four bands, its number of features, and its parity bits."""

def nesting_of(markup: bytes, /) -> tuple[int, int, int, int]:
    """About how many tags there are, how deep they nest, the sum of their squared distances, and
    the bytes that the parser's copies of unclosed formatting elements could take."""

class Lexbor:
    def __init__(self, path: str, /) -> None:
        """Find the HTML parser's functions in selectolax's library, which must be loaded."""

    def read(self, root: LexborNode, /) -> Node:
        """A tree of its own for a parsed page. The parser's must not be changed afterwards."""

class Node:
    """An element of a page. A removed one has no text and no relatives, but its attributes."""

    tag: str
    attributes: dict[str, str]
    is_removed: bool
    touches_twin: bool
    """Another element of its tag follows, with nothing in between."""
    first_child: Node | None
    previous: Node | None
    next: Node | None

    def get(self, attribute: str, /) -> str:
        """An attribute's value, or else the empty string."""

    def ancestors(self) -> list[Node]:
        """The nearest first."""

    def find(self, tags: str = "", having: str = "", with_removed: bool = False) -> list[Node]:
        """Those of it and its descendants with one of the tags and one of the attributes.

        Both are names between spaces, and an empty string allows any.
        """

    def first(self, tags: str = "", having: str = "") -> Node | None: ...
    def among(self, mem_ids: Sequence[int], /) -> list[Node]:
        """The page's remaining elements that stand for these nodes of the parser, in order."""

    def text(self) -> str: ...
    def line(self) -> str:
        """`one_line` of its text."""

    def blocks(self) -> str:
        """`join_blocks` of its text."""

    def lines(self, tags: str, longest: int, /) -> list[str]:
        """`tidy_lines` of the texts of `find(tags)`."""

    def size(self) -> int:
        """The length of its text, about as a reader would count it."""

    def put_before(self, text: str, /) -> None:
        """Add text to its parent. That stays if the element is later removed."""

    def put_after(self, text: str, /) -> None: ...
    def put_around(self, tags: str, before: str, after: str, /) -> None:
        """Put these texts beside each of `find(tags)`."""

    def clear(self) -> None:
        """Remove all that it holds."""

    def remove(self, keeping: Node | None = None) -> None:
        """Remove it with all that it holds, but for the one descendant."""

def page_checksums(body: Buffer, /) -> bytes: ...
def read_names(sections: _Sections, rows: list[int], /) -> list[tuple[str, str]]:
    """The stored id and URL of some of a segment's documents."""

class Inverter:
    """See inverter.hpp."""

    def __init__(self, tags: Buffer, /) -> None: ...
    def add_text(self, field: int, sources: list[_Strings], has_pieces: bool, /) -> None: ...
    def add_property(self, mark: int, starts: Buffer, values: _Strings, /) -> None: ...
    def tokens(self, tag: int, /) -> str: ...
    def set_terms(self, tag: int, forms: str, stems: str, /) -> None: ...
    def finish(self) -> tuple[bytes, bytes, bytes]:
        """The lexicon's directory, keys and records."""
    def lengths(self, field: int, /) -> bytes:
        """A 32-bit length for each document."""

class MappedFile:
    def __init__(self, memory: Buffer, body_size: int, name: str, /) -> None: ...
    def verify(self, offset: int, size: int, /) -> None:
        """Raise DamagedError unless these bytes are whole. Each page is read only once."""

class Word:
    """A query word's posting lists in one shard."""

    live_documents: list[int]  # by field
    size: int  # in bytes

class DocumentSet:
    size: int  # in bytes

class Weights:
    def __init__(self, k1: float, fields: Sequence[tuple[float, float, float]], /) -> None:
        """For each field: its weight, 1 - b, and b / its average length."""

class Shard:
    """`hidden` names documents to leave out, besides those that the version masks."""

    def add_segment(
        self,
        sections: _Sections,
        first_number: int,
        documents: int,
        live: int,
        tags: int,
        /,
    ) -> None: ...
    def find_word(self, form: str, tags: Sequence[int], stems: Sequence[str], /) -> Word: ...
    def find_prefix(self, prefix: str, /) -> Word: ...
    def with_property(self, keys: list[str], prefixes: list[str], /) -> DocumentSet: ...
    def with_profile(self, wanted_by_segment: list[list[bool]], /) -> DocumentSet: ...
    def with_date(self, first: int, last: int, /) -> DocumentSet: ...
    def evaluate(self, condition: _Condition, /) -> DocumentSet:
        """All matches, masked or not."""
    def count(self, documents: DocumentSet, hidden: DocumentSet | None) -> int: ...
    def count_profiles(
        self, documents: DocumentSet, hidden: DocumentSet | None
    ) -> list[list[int]]: ...
    def with_numbers(self, numbers: list[int], others: DocumentSet | None) -> DocumentSet:
        """The documents with these numbers, and `others`."""
    def with_grouped(self, others: DocumentSet | None) -> DocumentSet:
        """The documents that are in a group of copies, and `others`."""
    def hide_copies(
        self,
        matches: DocumentSet,
        shown: DocumentSet | None,
        merits: list[tuple[DocumentSet, float]],
        hidden: DocumentSet | None,
        segments: int,
    ) -> DocumentSet:
        """`hidden`, and all the matches of each group but its best; see copies.hpp."""
    def count_group_profiles(
        self, sets: list[DocumentSet], hidden: DocumentSet | None
    ) -> list[tuple[list[tuple[int, int]], int]]:
        """Each list of (segment, profile) that a group has in `sets`, and its count."""
    def numbers(self, documents: DocumentSet, hidden: DocumentSet | None) -> list[int]: ...
    def describe(self, number: int, hidden: DocumentSet | None) -> tuple[int, int, bool]:
        """Its segment, its profile, and whether it is visible; or IndexError."""
    def completions(self, prefix: str, limit: int, /) -> list[tuple[str, float]]: ...
    def near_spellings(
        self, typed: str, prefix: str, most_edits: int, limit: int, /
    ) -> list[tuple[str, float]]: ...
    def search(
        self,
        weights: Weights,
        join: int,
        terms: Sequence[_Term],
        required: int,
        condition: _Condition | None,
        boosts: Sequence[tuple[DocumentSet, float]],
        hidden: DocumentSet | None,
        k: int,
        count_up_to: int,
        least_score: float,
        segments: int,
        finished: int,
        pairs: Sequence[tuple[int, int, int, float]],
    ) -> tuple[list[tuple[float, int, int]], int, bool, int, list[_Signals], bool]:
        """The best (score, key, number); matches seen; if that is all; live documents searched;
        the signals of the first `finished`, as in signals.hpp; and if the deadline cut it short.
        """
    def top(
        self,
        weights: Weights,
        shape: int,
        terms: Sequence[_Term],
        hidden: DocumentSet | None,
        k: int,
        count_up_to: int,
    ) -> tuple[list[tuple[int, float]], int]:
        """`search` for all the words, any, or a phrase: the best (number, score), and a count."""
    def weighted_hits(
        self, weights: Weights, terms: Sequence[_Term], number: int, /
    ) -> list[list[float]]:
        """For each term, what each field adds to BM25F's x."""
    def documents(
        self,
        numbers: list[int],
        marks: Sequence[tuple[_Phrase, float]] | None,
        hidden: DocumentSet | None,
        gaps: Sequence[Sequence[tuple[int, int]]],
    ) -> list[_Document]:
        """Those that are visible, with snippets for texts if there are `marks`; or IndexError.

        `gaps` is empty, or has for each document the positions that its stored text lacks.
        """
