"""Markup that is nested too deeply to parse in reasonable time and memory is flattened first."""

import re
from collections import Counter

from pipelines.convert.parsing_cost import MOST_COPIED_BYTES

MAX_DEPTH = 1000
_ELEMENT_BYTES = 500
_LEAST_FORMATTING_BYTES = 2000

# These have no content, end by themselves, or are needed at any depth.
_NEVER_NESTED = (
    "a|area|base|body|br|col|dd|dt|embed|frame|head|hr|html|iframe|img|input|li|link|meta|option"
    "|p|param|script|source|style|tbody|td|template|textarea|th|title|tr|track|wbr"
)
_TAG = re.compile(rf"<(/?)(?!(?:{_NEVER_NESTED})[\s/>])([a-z][^\s/<>]*+)[^<>]*+>", re.I)
_DRAWN = frozenset(["path", "rect", "circle", "ellipse", "line", "polygon", "polyline", "use"])
_FORMATTING = frozenset(
    ["b", "big", "code", "em", "font", "i", "nobr", "s", "small", "strike", "strong", "tt", "u"]
)
_INLINE = _FORMATTING | {"span"}


def flattened(markup: str) -> str:
    """The markup without the tags that lie deeper than MAX_DEPTH. All text and links remain.

    The parser copies unclosed formatting elements into every later block, so the more tags a page
    has, the fewer of those may be open at once.
    """
    room = max(_LEAST_FORMATTING_BYTES, MOST_COPIED_BYTES // (markup.count("<") + 1))
    formatting: dict[str, list[int]] = {name: [] for name in _FORMATTING}
    kept: Counter[str] = Counter()
    dropped: Counter[str] = Counter()
    depth = 0

    def within_depth(tag: re.Match[str]) -> str:
        nonlocal depth, room
        name, step = tag[2].lower(), -1 if tag[1] else 1
        if tag[0].endswith("/>") and name in _DRAWN:
            return tag[0]
        size = _ELEMENT_BYTES + len(tag[0]) if name in formatting else 0
        if dropped[name] if tag[1] else depth >= MAX_DEPTH or size > room:
            dropped[name] += step
            return "" if name in _INLINE else " "
        if kept[name] + step >= 0:
            kept[name] += step
            depth += step
            if size and tag[1]:
                room += formatting[name].pop()
            elif size:
                room -= size
                formatting[name].append(size)
        return tag[0]

    return _TAG.sub(within_depth, markup)
