"""Markup that is nested too deeply to parse in reasonable time is flattened first."""

import re
from collections import Counter

MAX_DEPTH = 1000

_NESTING = (
    "div|span|section|article|main|nav|aside|header|footer|blockquote|center|form|fieldset|details"
    "|figure|ul|ol|dl|table|font|b|i|u|s|em|strong|small|big|code|tt|sub|sup|label|svg|g|object"
)
_TAG = re.compile(rf"<(/?)({_NESTING})(?=[\s/>])[^<>]*+>", re.I)
_INLINE = frozenset(["span", "font", "b", "i", "u", "s", "em", "strong", "small", "big", "code"])


def flattened(markup: str) -> str:
    """The markup without the tags that lie deeper than MAX_DEPTH. All text and links remain."""
    kept: Counter[str] = Counter()
    dropped: Counter[str] = Counter()
    depth = 0

    def within_depth(tag: re.Match[str]) -> str:
        nonlocal depth
        name, step = tag[2].lower(), -1 if tag[1] else 1
        if dropped[name] if tag[1] else depth >= MAX_DEPTH:
            dropped[name] += step
            return "" if name in _INLINE else " "
        if kept[name] + step >= 0:
            kept[name] += step
            depth += step
        return tag[0]

    return _TAG.sub(within_depth, markup)
