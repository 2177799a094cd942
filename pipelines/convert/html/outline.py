"""The names of a page's sections. The kernels' walk finds the sections and their anchors."""

import re
from collections.abc import Iterable

from indexlib.outline import Section, SectionKind

Found = tuple[int, str, str, SectionKind, bool, int, int, int, int]
"""A Section's fields, with the whole text of its heading, and whether that starts with code."""

_LONGEST_HEADING = 200
# The name in "class Kite(wings)", "int fly(int)" or "length ( text )", but not "size (integer)".
_CALLED = re.compile(r"(?:^|[ *&])([\w.:$~]*\w)(?:<[^()]{0,200}>|\[[^()]{0,80}\])?(?:\(| \( )")
# Such as "run()", "property args: MultiDict" or "debug = False".
_MEMBER = re.compile(r"(?:[a-z]+ )*(\w+)(?:(\(\))$|$|:| =)")
_TRAILING_SIGN = re.compile(r" ?(?:[¶🔗]|\[ ?(?:edit|source|src)(?: source)? ?\])$| [§#]$")


def sections_of(found: Iterable[Found]) -> list[Section]:
    new = tuple.__new__  # a named tuple's own constructor takes twice as long
    sections = []
    for each in found:
        level, text, anchor, kind, is_code = each[:5]
        heading = _heading(text, is_code and bool(anchor), kind)
        sections.append(new(Section, (level, heading, anchor or None, kind) + each[5:]))  # noqa: RUF005
    return sections


def with_owners(sections: list[Section]) -> tuple[list[Section], list[str]]:
    """Name each member with its class, as readers do: `Flask.run()` for `run()` within `Flask`.

    Returns the sections, and the names that were made. The anchor confirms that it is a member.
    """
    named, made = [], []
    around: list[Section] = []
    for section in sections:
        while around and around[-1].level >= section.level:
            around.pop()
        outer = around[-1] if around else None
        around.append(section)
        if outer and outer.kind == section.kind == "term" and outer.anchor and section.anchor:
            owner, member = outer.anchor.rpartition(".")[2], section.anchor.rpartition(".")[2]
            own = section.anchor == f"{outer.anchor}.{member}" and _MEMBER.match(section.heading)
            if own and own[1] == member and owner in outer.heading:
                made.append(f"{owner}.{member}")
                section = section._replace(heading=made[-1] + (own[2] or ""))
        named.append(section)
    return named, made


def _heading(text: str, is_signature: bool, kind: SectionKind) -> str:
    """A heading without an anchor stays as the page has it, since a link must quote it."""
    text = text.rstrip("\n")
    if is_signature and "(" in text and (called := _CALLED.search(text)):
        is_whole = kind == "term" or called.start() or text.endswith(")")
        if is_whole and called.end() >= text.index("("):
            return f"{called[1]}()"
    if "\n" in text:
        text = ", ".join(dict.fromkeys(filter(None, text.split("\n"))))
    if text.endswith(("]", "¶", "§", "#", "🔗")):
        text = _TRAILING_SIGN.sub("", text) or text
    if len(text) > _LONGEST_HEADING:
        return text[:_LONGEST_HEADING].rsplit(" ", 1)[0]
    return text
