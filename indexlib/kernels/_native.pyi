from collections.abc import Callable, Iterable, Mapping, Sequence
from enum import Enum, IntFlag
from typing import Any

from selectolax.lexbor import LexborNode
from typing_extensions import Buffer

from indexlib.kernels.structs import BoundPhrase, BoundTerm, Condition

CHECKED_PAGE: int
PADDING: int
STORED_PAGE: int
STRETCH_SIZE: int

# The offsets and the data of an Arrow array of large strings.
_Strings = tuple[Buffer, Buffer]
# Each section's file, offset and size.
_Sections = Mapping[str, tuple[MappedFile, int, int]]

def use_avx2(wanted: bool, /) -> bool:
    """Choose the AVX2 or the portable decoder. Returns whether AVX2 is now in use."""

def set_deadline(seconds: float, /) -> None:
    """For this thread. Once it has passed, the searching kernels raise OutOfTimeError."""

def tokenize(text: str, /) -> list[tuple[str, int, int]]:
    """Each token as it is written, its position and its role."""

def find_folded(
    text: bytes, folded: str, folds: dict[int, str], limit: int, /
) -> list[tuple[int, int]]:
    """Where the text has `folded`, in bytes. `folds` folds the characters beyond ASCII."""

def join_blocks(text: str, /) -> str:
    """Tidy a text whose blocks are separated by NUL: a line for each, with single spaces."""

def one_line(text: str, /) -> str:
    """Tidy a text, with a space between its blocks."""

def tidy_lines(blocks: Iterable[str], longest: int = ...) -> list[str]:
    """Each block as one line, but for those that are then empty or longer than `longest`."""

def without_link_targets(markdown: bytes, /) -> bytes:
    """Markdown in UTF-8, with only the `]` of each `](scheme:...)`."""

def features_of(text: bytes, /) -> tuple[list[int], int, bytes]:
    """A sketch's four bands, its number of features, and its parity bits."""

def nesting_of(markup: bytes, /) -> tuple[int, int, int, int]:
    """About how many tags there are, how deep they nest, the sum of their squared distances, and
    the bytes that the parser's copies of unclosed formatting elements could take."""

class Lexbor:
    def __init__(self, path: str, /) -> None:
        """Find the HTML parser's functions in selectolax's library, which must be loaded."""

    def read(
        self, root: LexborNode, children: dict[int, list[int]] = ..., markup_size: int = 0
    ) -> Node:
        """A tree of its own for a parsed page. The parser's must not be changed afterwards.

        `children` gives, by `mem_id`, the nodes that an element holds in place of its own.
        """

class Trait(IntFlag):
    """What an element is to a reader."""

    block = ...
    apart = ...  # a space stands on each side of it
    spreads = ...  # its children stand apart
    line_break = ...
    rule = ...
    heading = ...
    term = ...
    title = ...  # of the table, example or folded answer that it begins
    list = ...
    item = ...
    quote = ...
    code_block = ...
    code = ...
    signature = ...  # code that declares a name
    strong = ...
    emphasis = ...
    struck = ...
    link = ...
    image = ...
    table = ...
    row = ...
    cell = ...
    section = ...  # the sections that begin in it end with it
    inset = ...  # the same, and its headings end no section outside it
    callout = ...  # its first heading, such as "Note", begins no section
    labels = ...  # its terms, such as "Returns", begin no section
    contents = ...  # a table of contents, if it is mostly links
    withheld = ...
    line_number = ...  # by its name; the walk ignores this and the next
    control = ...

class ClassCache:
    """The answers of one function that `Node.classify` or `Node.find_by_class` is given."""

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
    def find_named(self, tags: str, prefixes: Sequence[str], /) -> list[Node]:
        """Those of `find(tags)` with a word in their class or id that starts with a prefix."""

    def find_by_class(
        self, tags: str, test: Callable[[str, str, str, bool], bool], cache: ClassCache, /
    ) -> list[Node]:
        """Those of `find(tags)` that pass a test of their tag, class, role, and having an id."""

    def anchors(self, telling: str, /) -> list[tuple[Node | None, str, str]]:
        """The links within it, even removed ones, each with its `href` and its `line`.

        A fragment is left off unless it may be a route. A link with text and none of the `telling`
        attributes comes without its node, and only once.
        """

    def links_starting(self, prefixes: Sequence[str], /) -> list[tuple[Node, str]]:
        """The links within it whose `line` starts with a prefix, each with that line."""

    def link_size(self) -> int:
        """The `size` of the links within it."""

    def space_links(self) -> None:
        """Put a space after each link within it that `touches_twin`."""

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

    def add_traits(self, traits: Trait, /) -> None:
        """Also put a break beside a block, and a space beside what stands apart."""

    def classify(self, traits_of: Callable[[str, str], int], cache: ClassCache, /) -> None:
        """Give each element of the page the traits of its tag and `class` attribute."""

    def find_traits(self, traits: Trait, /) -> list[Node]:
        """Those of it and its descendants with one of the traits."""

    def write(
        self,
        content: Sequence[Node],
        url_of: Callable[[str], str],
        language_of: Callable[[str], str],
        /,
    ) -> tuple[str, str, list[Any], list[str]]:
        """The text, Markdown, sections and withheld passages of these elements of the page.

        page_writer.hpp describes the functions, and pipelines.convert.html.outline a section.
        """

    def clear(self) -> None:
        """Remove all that it holds."""

    def remove(self, keeping: Node | None = None) -> None:
        """Remove it with all that it holds, but for the one descendant."""

def encode_stretches(title: bytes, text: bytes, labels: bytes, ranges: bytes) -> bytes:
    """A document's outline as outline.hpp lays it out.

    `ranges` has three 32-bit numbers for each section: its kind, its start and its end.
    """

def page_checksums(parts: Sequence[Buffer], /) -> bytes: ...

class TextField(Enum):
    text = ...
    title = ...
    url = ...
    heading = ...
    emphasis = ...
    meta = ...
    anchor = ...

class Inverter:
    """Turns a segment's text into a lexicon and postings. inverter.hpp describes the steps."""

    def add_documents(self, tags: Buffer, /) -> None: ...
    def add_text(self, field: TextField, sources: Sequence[_Strings], has_pieces: bool) -> None: ...
    def add_property(self, mark: int, starts: Buffer, values: _Strings, /) -> None: ...
    def tokens(self, tag: int, /) -> str: ...
    def set_terms(self, tag: int, forms: str, stems: str, /) -> None: ...
    def finish(self) -> dict[str, list[bytes]]:
        """The lexicon's sections, in parts: `directory`, `keys`, `records` and `filter`."""
    def lengths(self, field: TextField, /) -> bytes:
        """A 32-bit length for each document; none if the field was never added."""

class MappedFile:
    def __init__(self, memory: Buffer, body_size: int, page_size: int, name: str, /) -> None: ...
    def verify(self, offset: int, size: int, /) -> None:
        """Raise DamagedError unless these bytes are whole. Each page is read only once."""

class StoredRecords:
    """The stored records of a segment, whose fields have these `names`; see segment/stored.py."""

    def __init__(self, sections: _Sections, names: list[str], /) -> None: ...
    def read(self, row: int, names: Iterable[str], /) -> dict[str, bytes]:
        """These fields of a document. One that the segment lacks is empty."""

def add_signals(
    best: list[tuple[float, int, int]],
    signals: bytes,
    weights: Sequence[float],
    half_way: float,
    /,
) -> list[tuple[float, int, int]]:
    """The candidates that have signals, each with their weighted sum added to its score.

    The best come first. The last signal counts as x / (x + half_way).
    """

class Word:
    """A query word's posting lists in one shard."""

    live_documents: list[int]  # by field

class WordCache:
    """Looks words up in a shard, and keeps about `max_bytes` of them.

    A form of ASCII letters and digits is stemmed by `stemmers`, one for each of the language
    `tags`. Any other is passed to `find_other`.
    """

    def __init__(
        self,
        shard: Shard,
        tags: Sequence[int],
        stemmers: list[Callable[[str], str]],
        find_other: Callable[[WordCache, str], Word],
        max_bytes: int,
        /,
    ) -> None: ...
    def word(self, form: str, /) -> Word: ...
    def frequencies(self, forms: Sequence[str], /) -> dict[str, list[int]]:
        """Each form's `live_documents`."""
    def pages(self, forms: Sequence[str], /) -> dict[str, int]:
        """The highest of each form's `live_documents`."""

class DocumentSet:
    size: int  # in bytes

class Weights:
    def __init__(self, k1: float, fields: Sequence[tuple[float, float, float]], /) -> None:
        """For each field: its weight, 1 - b, and b / its average length."""

class DocumentRow:
    """Where a document lies, and the numbers that its segment keeps for it."""

    segment: int  # the segment's index in the shard
    row: int  # within the segment
    number: int  # within the whole index version
    profile: int
    day: int  # as `date.toordinal` counts, or 0
    group: int  # of copies, or 0
    pagerank: float
    changed: int  # in milliseconds since the epoch, or 0

class Shard:
    """The segments that one process searches.

    `hidden` names documents to leave out, besides those that the version masks. A document
    number that the shard doesn't hold raises IndexError.
    """

    def add_segment(
        self,
        sections: _Sections,
        first_number: int,
        documents: int,
        live: int,
        tags: int,
        stored: StoredRecords,
        /,
    ) -> None: ...
    def find_word(self, form: str, tags: Sequence[int], stems: Sequence[str], /) -> Word: ...
    def find_prefix(self, prefix: str, /) -> Word: ...
    def merge_synonyms(self, phrases: Sequence[BoundPhrase], /) -> Word:
        """A word that occurs wherever one of the phrases starts."""
    def with_property(self, keys: list[str], prefixes: list[str], /) -> DocumentSet: ...
    def with_profile(self, wanted_by_segment: list[list[bool]], /) -> DocumentSet: ...
    def with_date(self, first: int, last: int, /) -> DocumentSet: ...
    def evaluate(self, condition: Condition, /) -> DocumentSet:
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
    def flags(self, documents: DocumentSet, hidden: DocumentSet | None) -> list[bytes]:
        """For each segment, a bit for each document: whether it is in the set and visible."""
    def rows(self, numbers: Sequence[int], hidden: DocumentSet | None) -> list[DocumentRow]:
        """The rows of those of these documents that are visible, in the order given."""
    def completions(self, prefix: str, limit: int, /) -> list[tuple[str, float]]: ...
    def near_spellings(
        self, typed: str, edits: int, is_prefix: bool, limit: int, /
    ) -> list[tuple[str, float]]: ...
    def search(
        self,
        weights: Weights,
        join: int,  # the retrieval algorithm; see `Plan` in search.hpp
        terms: Sequence[BoundTerm],
        required: int,  # a match has the first so many terms
        condition: Condition | None,  # what a match must also meet
        boosts: Sequence[tuple[DocumentSet, float]],  # a score to add to the documents of each set
        hidden: DocumentSet | None,  # documents that are neither returned nor counted
        k: int,
        count_up_to: int,  # nothing is pruned until this many matches are counted
        least_score: float,  # documents that score less may be left out
        segments: int,  # only the first so many are searched
        rerank_depth: int,  # how many of the best get their reranking signals
        pairs: Sequence[tuple[int, int, int, float]],  # see `Pair` in signals.hpp
        order: int,  # see `Order` in collector.hpp
    ) -> tuple[Any, ...]:
        """The fields of a `ShardReply`. At the deadline it returns what it has found so far."""
    def weighted_frequencies(
        self, weights: Weights, terms: Sequence[BoundTerm], number: int, /
    ) -> list[list[float]]:
        """For each term, what each field adds to BM25F's term frequency in this document."""

class HitMaker:
    """Makes instances of `hit_class`, which is search/results.py's `Hit`, field by field.

    `keywords_of` takes a segment's index and a profile. `section_of` is that of search/sections.py.
    """

    def __init__(
        self,
        shard: Shard,
        hit_class: type[tuple[Any, ...]],
        keywords_of: Callable[[int, int], tuple[str, ...]],
        section_of: Callable[[str, str, list[str], str | None, str], object],
        /,
    ) -> None: ...
    def hits(
        self,
        numbers: Sequence[int],
        scores: Mapping[int, float],
        hidden: DocumentSet | None,
        marks: Sequence[tuple[BoundPhrase, float]],
        names: Sequence[str],
        gaps: Mapping[int, Sequence[tuple[int, int]]] | None,
        places: Mapping[int, Sequence[tuple[int, int, float]]] | None,
    ) -> list[Any]:
        """A hit for each visible document. `gaps` are the positions that its text lacks.

        Snippets and sections show the weighted `marks`, and the definitions of the `names`.
        """
