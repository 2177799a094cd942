"""A page's Markdown, whole or one section of it. The command, the API and Python share this."""

import re
from collections.abc import Callable, Sequence
from difflib import get_close_matches
from typing import Annotated, Any, NamedTuple, Protocol, TypeVar
from urllib.parse import unquote

from indexlib.errors import UsageError
from indexlib.outline import Section
from indexlib.search.index import Index
from indexlib.text.markdown import Slugs
from indexlib.urls import split_route_anchor

_FENCE_LINE = re.compile(rb"^[ >]*(`{3,})([^`\n]*)$", re.M)
_TABLE_HEAD = re.compile(rb"^ *\|.*\n *\|(?: *:?-+:? *\|)+ *\n", re.M)
_MOST_COMPARED_NAMES = 5000


class UnknownSectionError(UsageError):
    """The page has no section of that name."""


class Structured(Protocol):
    """A page with its Markdown, such as a `Document`."""

    @property
    def id(self) -> str: ...
    @property
    def url(self) -> str | None: ...
    @property
    def title(self) -> str: ...
    @property
    def text(self) -> str: ...
    @property
    def markdown(self) -> str: ...
    @property
    def sections(self) -> Sequence[Section]: ...


Page = TypeVar("Page", bound=Structured)


class OutlineEntry(NamedTuple):
    """A heading, a defined term, or a PDF's page, a slide or a sheet."""

    level: int
    heading: Annotated[str, "Plain text"]
    anchor: Annotated[str | None, "Its id in the page itself, not percent-encoded"]
    name: Annotated[str, "Put it after the page's URL and a `#` to get this section"]
    kind: Annotated[str, "`heading`, `term` or `page`"]


class Excerpt(NamedTuple):
    """A page, or one section with its subsections, as Markdown."""

    id: str
    url: str | None
    title: str
    markdown: str
    outline: Annotated[list[OutlineEntry], "Of the whole page"]
    section: Annotated[OutlineEntry | None, "The one that was asked for"]
    withheld: Annotated[bool, "The page forbids showing some or all of its text"] = False

    def to_json(self) -> dict[str, Any]:
        outline = [entry._asdict() for entry in self.outline]
        return self._asdict() | {
            "outline": outline,
            "section": self.section and self.section._asdict(),
        }


def read_markdown(index: Index, id_or_url: str) -> Excerpt | None:
    """The page, or with `#anchor` that section. None if the index has no such page.

    Raises UnknownSectionError, a UsageError, if the page has no such section.
    """
    document, fragment = locate(index.find, id_or_url)
    return document and excerpt(document, fragment, withheld=document.withheld)


def locate(find: Callable[[str], Page | None], address: str) -> tuple[Page | None, str]:
    """The page that a URL or an id names, and the fragment that is left to name a section.

    An imported id may have a `#` of its own, and so has the URL of a hash route.
    """
    address = address.strip()
    head, _, fragment = address.rpartition("#")
    if in_route := split_route_anchor(address):
        head, fragment = in_route
    elif ":~:" in fragment and not fragment.startswith(":~:"):
        head, mark, rest = address.partition(":~:")
        fragment = mark + rest
    whole = find(address)
    if not head or (whole and unquote(whole.id).endswith(unquote(address[len(head) :]))):
        return whole, ""
    return find(head), fragment


def excerpt(page: Structured, fragment: str = "", *, withheld: bool = False) -> Excerpt:
    """Raises UnknownSectionError if there is a fragment, and it names no section."""
    outline = Outline(page)
    markdown, entry = page.markdown, None
    if fragment:
        at = outline.position_of(fragment)
        if at is None:
            raise UnknownSectionError(outline.why_unknown(fragment))
        markdown, entry = standalone(markdown.encode(), *outline.extent(at)), outline.entries[at]
    return Excerpt(page.id, page.url, page.title, markdown, outline.entries, entry, withheld)


class Outline:
    """A page's sections, less its tables of contents. Each has a name that no other has."""

    def __init__(self, page: Structured) -> None:
        self._page = page
        self.sections = [each for each in page.sections if each.kind != "contents"]
        slugs = Slugs(each.anchor for each in self.sections if each.anchor)
        self.entries: list[OutlineEntry] = []
        self._positions: dict[str, int] = {}
        for at, (level, heading, anchor, kind, *_) in enumerate(self.sections):
            name = anchor if anchor and anchor not in self._positions else slugs.new(heading)
            self._positions[name] = at
            self.entries.append(OutlineEntry(level, heading, anchor, name, kind))

    def position_of(self, fragment: str) -> int | None:
        """The section that a name, a text fragment or a heading stands for."""
        name, _, directive = fragment.partition(":~:text=")
        for spelling in (name, unquote(name)):
            if spelling in self._positions:
                return self._positions[spelling]
        if directive:
            return self._quoted(directive.partition("&")[0].split(","))
        headings = [each.heading.casefold() for each in self.sections]
        wanted = unquote(name).casefold()
        return headings.index(wanted) if wanted in headings else None

    def extent(self, position: int) -> tuple[int, int]:
        """Where a section lies in the Markdown. A PDF's page runs on past any bookmark on it."""
        section = self.sections[position]
        if section.kind != "page" or not (section.anchor or "").startswith("page="):
            return section.markdown_start, section.markdown_end
        later = (
            each.markdown_start for each in self.sections[position + 1 :] if each.kind == "page"
        )
        return section.markdown_start, next(later, len(self._page.markdown.encode()))

    def why_unknown(self, fragment: str) -> str:
        names, wanted = [*self._positions][:_MOST_COMPARED_NAMES], unquote(fragment)[:200]
        problem = f"{self._page.id} has no section {wanted!r}."
        if not names:
            return f"{problem} It has no outline; leave out the # to get the whole page."
        close = get_close_matches(wanted, names)
        listed = ", ".join(f"#{name}" for name in close or names[:5])
        return f"{problem} Try {listed}, or leave out the # to get the page with its outline."

    def _quoted(self, terms: list[str]) -> int | None:
        """The first section that starts with a text fragment: `[prefix-,]start[,end][,-suffix]`."""
        prefix = terms.pop(0)[:-1] if len(terms) > 1 and terms[0].endswith("-") else ""
        suffix = terms.pop()[1:] if len(terms) > 1 and terms[-1].startswith("-") else ""
        prefix, start, suffix = ("".join(unquote(t).split()) for t in (prefix, terms[0], suffix))
        text, matches = self._page.text.encode(), []
        for at, section in enumerate(self.sections):
            offset = section.text_start
            before, after = (
                b"".join(part.split()).decode(errors="ignore")
                for part in (text[max(offset - 400, 0) : offset], text[offset : offset + 800])
            )
            heading = "".join(section.heading.split())
            if start and (after.startswith(start) or heading.startswith(start)):
                misses = (not before.endswith(prefix)) + (not after.startswith(start + suffix))
                matches.append((misses, heading != start, at))
        return min(matches)[2] if matches else None


def standalone(markdown: bytes, start: int, end: int) -> str:
    """The lines of a range. One that starts inside a table or a fence gets that block's start."""
    start = markdown.rfind(b"\n", 0, start) + 1
    part = block_start(markdown, start) + markdown[start:end]
    if indent := len(part) - len(part.lstrip(b" ")):
        part = re.sub(rb"(?m)^ {1,%d}" % indent, b"", part)
    return part.decode(errors="ignore").rstrip()


def block_start(markdown: bytes, start: int) -> bytes:
    """The opening fence or the table's header, if the line at `start` needs one."""
    opening = None
    for line in _FENCE_LINE.finditer(markdown, 0, start):
        if opening is None:
            opening = line
        elif len(line[1]) >= len(opening[1]) and not line[2].strip():
            opening = None
    if opening:
        return opening[0] + b"\n"
    head = _TABLE_HEAD.search(markdown, markdown.rfind(b"\n\n", 0, start) + 1, start)
    return head[0] if head else b""
