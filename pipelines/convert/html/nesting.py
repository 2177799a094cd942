"""Markup that is nested too deeply to parse in reasonable time is flattened first."""

import re
from collections import Counter

MAX_DEPTH = 1000

# These have no content, end by themselves, or are needed at any depth.
_NEVER_NESTED = (
    "a|area|base|body|br|col|dd|dt|embed|frame|head|hr|html|iframe|img|input|li|link|meta|option"
    "|p|param|script|source|style|tbody|td|template|textarea|th|title|tr|track|wbr"
)
_TAG = re.compile(rf"<(/?)(?!(?:{_NEVER_NESTED})[\s/>])([a-z][^\s/<>]*+)[^<>]*+>", re.I)
_DRAWN = frozenset(["path", "rect", "circle", "ellipse", "line", "polygon", "polyline", "use"])
_INLINE = frozenset(["span", "font", "b", "i", "u", "s", "em", "strong", "small", "big", "code"])


def flattened(markup: str) -> str:
    """The markup without the tags that lie deeper than MAX_DEPTH. All text and links remain."""
    kept: Counter[str] = Counter()
    dropped: Counter[str] = Counter()
    depth = 0

    def within_depth(tag: re.Match[str]) -> str:
        nonlocal depth
        name, step = tag[2].lower(), -1 if tag[1] else 1
        if tag[0].endswith("/>") and name in _DRAWN:
            return tag[0]
        if dropped[name] if tag[1] else depth >= MAX_DEPTH:
            dropped[name] += step
            return "" if name in _INLINE else " "
        if kept[name] + step >= 0:
            kept[name] += step
            depth += step
        return tag[0]

    return _TAG.sub(within_depth, markup)
