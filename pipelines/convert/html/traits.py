"""What each element is to a reader, by its tag, classes and style. The kernels' walk follows it."""

import re
from functools import lru_cache

from indexlib.kernels._native import ClassCache, Trait
from pipelines.convert.html.dom import CONTAINERS, HEADINGS, PREFORMATTED, Node, Tree
from pipelines.convert.html.styles import Sheet, simple_rules

_NONE = Trait(0)
_TAGS = {
    Trait.block: f"{CONTAINERS} {HEADINGS} {PREFORMATTED} noscript noframes p dl dd blockquote "
    "address figure fieldset details dialog menu dir hgroup search option li tr th td hr",
    Trait.apart: "button label input meter progress output",
    Trait.line_break: "br",
    Trait.rule: "hr",
    Trait.heading: "h1 h2 h3 h4 h5 h6",
    Trait.term: "dt",
    Trait.list: "ul ol menu dir dl",
    Trait.item: "li",
    Trait.quote: "blockquote",
    Trait.code_block: PREFORMATTED,
    Trait.code: "code kbd tt samp",
    Trait.strong: "b strong summary legend caption",
    Trait.emphasis: "i em dfn var cite",
    Trait.struck: "del s strike",
    Trait.link: "a",
    Trait.image: "img",
    Trait.table: "table",
    Trait.row: "tr",
    Trait.cell: "td th",
    Trait.section: "section article",
    Trait.inset: "aside blockquote details dd li figure",
    Trait.title: "summary caption legend",
    Trait.contents: "nav",
}
_BLOCK_CLASSES = {
    Trait.section: r"section|(?:ref)?sect\d|refsection|simplesect|(?:sub)+section|\w+-level-extent",
    Trait.inset | Trait.callout: r"note|tip|warning|caution|important|admonition|callout|alert",
    Trait.inset: r"sidebar",
    Trait.title: r"title",
    Trait.labels: r"field-list|notes|footnote|citation",
    Trait.signature: r"sig|sig-object|code-header|member-signature|def-line",
    Trait.contents: r"(?:[\w-]+[-_])?(?:toc|toctree|contents)(?:[-_][\w-]+)?|index|indextable",
}
_INLINE_CLASSES = {
    Trait.apart: r"(?:[\w-]+[-_])?(?:badge|pill|chip|lozenge)(?:[-_][\w-]+)?|vpbadge"
    r"|(?:[\w]+-)?(?:tag|label)(?:--?[\w-]+)?|classifier|stab|since|sub-?title|sr-only"
    r"|visually-?hidden|screen-reader-text|(?:d-|is-)?inline-block|(?:float|pull)-\w+"
    r"|new|beta|alpha|deprecated|experimental|status|version|count|optional|required|flag"
    r"|[mp][lrsex]-(?:[1-9][\d.]*|0\.5|auto)",
    Trait.block: r"(?:d-|is-|display-)?block|d-flex|flex|grid|fmt-newline",
    Trait.code: r"literal|descname|descclassname",
}
_ANY_CLASSES = {
    Trait.spreads: r"(?:d-|is-)?(?:inline-)?(?:flex|grid)",
    Trait.line_number: r"(?:[\w-]+[-_])?(?:line[-_]?(?:nos?|nums?|numbers?)|gutter)(?:[-_][\w-]+)?"
    r"|linenodiv|lnt?|blob-num|hljs-ln-numbers",
    Trait.control: r"(?:mw-)?editsection|viewcode-(?:link|back)|src(?:link)?|test-arrow|out-of-band"
    r"|rightside|copy(?:[-_]?(?:button|btn|code))?|(?:[\w-]+[-_])?(?:anchor|permalink|pilcrow)",
}
_DISPLAY = re.compile(r"(?<![\w-])display\s*:\s*([\w-]+)", re.I)
_DISPLAYS = {
    **dict.fromkeys(["block", "list-item", "table", "table-row", "flow-root"], Trait.block),
    **dict.fromkeys(["inline-block", "inline-table", "table-cell"], Trait.apart),
    **dict.fromkeys(["flex", "grid"], Trait.block | Trait.spreads),
    **dict.fromkeys(["inline-flex", "inline-grid"], Trait.apart | Trait.spreads),
}
_OUT_OF_LINE = re.compile(r"float\s*:\s*(?:left|right)|position\s*:\s*(?:absolute|fixed)", re.I)
_SPACING = re.compile(
    r"(?<![\w-])(?:margin|padding)(-(?:left|right|inline[\w-]*))?\s*:\s*([^;!]+)", re.I
)
_LENGTH = re.compile(r"(\d*\.?\d+)(px|pt|r?em|ch|ex|%)")
_NARROWEST_SPACE_PIXELS = 3
_KEEPS_SPACES = re.compile(r"white-space\s*:\s*pre(?![\w-])", re.I)
_GENERATED = re.compile(r"::?(?:before|after)$")
_SEPARATOR = re.compile(r"""content\s*:\s*["'][^\w"']""")
_MOST_SELECTORS = 200
_LONGEST_SUFFIX = 2  # as in 1<sup>st</sup>
_SPACING_TRAITS = Trait.block | Trait.apart | Trait.spreads

_CACHE = ClassCache()


def add_traits(tree: Tree, sheets: list[Sheet]) -> None:
    tree.root.classify(_traits_of, _CACHE)
    styled = [(node, _of_style(node.get("style"))) for node in tree.body.find(having="style")]
    for sheet in sheets:
        for traits, selector in _selectors(sheet.text).items():
            styled += [(node, traits) for node in sheet.select(selector)]
    for node, traits in styled:
        if traits:
            _add_styled(node, traits)
    for node in tree.body.find("small sup"):
        if node.size() > _LONGEST_SUFFIX and node.text()[:1].isalpha() and _is_remark(node):
            node.put_before(" ")
    for node in tree.body.find(having="aria-level"):
        if node.get("role") == "heading":
            node.add_traits(Trait.heading | Trait.block)


def _is_remark(node: Node) -> bool:
    """Whether small print is a word of its own, and not the rest of a word in small capitals."""
    return node.tag == "sup" or not node.text().isupper()


def _add_styled(node: Node, traits: Trait) -> None:
    # A drop capital, or a letter that is animated by itself, is still part of its word.
    if node.tag == "span" and node.size() == 1 and node.text().isalpha():
        return
    is_listing = node.tag in ("div", "code") and "\n" in node.text().strip()
    if traits & Trait.code_block and is_listing and not node.first(f"p table {PREFORMATTED}"):
        node.add_traits(Trait.code_block | Trait.block)
    node.add_traits(traits & _SPACING_TRAITS)


def _traits_of(tag: str, classes: str) -> int:
    traits = _of_tag(tag)
    if classes.startswith(("token ", "hljs-tag")):  # a highlighter's "tag" or "label" is no badge
        return traits
    for name in classes.lower().split():
        traits |= _of_class(name, Trait.block in _of_tag(tag))
    return traits


@lru_cache(maxsize=1024)
def _of_tag(tag: str) -> Trait:
    return Trait(sum(traits for traits, tags in _TAGS.items() if tag in tags.split()))


@lru_cache(maxsize=4096)
def _of_class(name: str, is_block: bool) -> Trait:
    found = _NONE
    if len(name) <= 60:
        for table in (_BLOCK_CLASSES if is_block else _INLINE_CLASSES, _ANY_CLASSES):
            for traits, pattern in table.items():
                if re.fullmatch(pattern, name):
                    found |= traits
    return found


@lru_cache(maxsize=1024)
def _of_style(declarations: str) -> Trait:
    display = _DISPLAY.search(declarations)
    traits = _DISPLAYS.get(display[1].lower(), _NONE) if display else _NONE
    if _OUT_OF_LINE.search(declarations) or _has_room_beside(declarations):
        traits |= Trait.apart
    return traits | Trait.code_block if _KEEPS_SPACES.search(declarations) else traits


def _has_room_beside(declarations: str) -> bool:
    """Whether a margin or padding at its left or right is as wide as a space."""
    for side, value in _SPACING.findall(declarations):
        lengths = value.split()
        for length in lengths if side or len(lengths) == 1 else lengths[1::2]:
            if match := _LENGTH.fullmatch(length):
                pixels = float(match[1]) * (1 if match[2] in ("px", "pt") else 16)
                if pixels >= _NARROWEST_SPACE_PIXELS:
                    return True
    return False


@lru_cache(maxsize=16)
def _selectors(sheet: str) -> dict[Trait, str]:
    """For each set of traits that the sheet gives, a selector of the elements that get it."""
    grouped: dict[Trait, list[str]] = {}
    for selector, declarations in simple_rules(sheet):
        if traits := _of_style(declarations):
            grouped.setdefault(traits, []).append(selector)
    for selector, declarations in simple_rules(sheet, _GENERATED):
        if _SEPARATOR.search(declarations) or _of_style(declarations) & _SPACING_TRAITS:
            grouped.setdefault(Trait.apart, []).append(selector)
    return {traits: ",".join(selectors[:_MOST_SELECTORS]) for traits, selectors in grouped.items()}
