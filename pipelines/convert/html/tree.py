"""A parsed page, its elements sorted by the part they play.

Each step from the parser into Python costs about as much as parsing the element did, so the
tree is walked once. A removed element stays in the lists, with no parent and no text.
"""

from collections.abc import Iterator

from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser, LexborNode

from pipelines.convert.spacing import one_line

Node = LexborNode

# The parser lets no NUL into a tree, so one can stand for the edge of a block.
BREAK = "\0"

_TAGS = {
    "containers": "div section article main header footer nav aside form ul ol table td p center",
    "blocks": "li dd dl tr th blockquote address figure fieldset details dialog menu dir hgroup "
    "search button label option text",
    "headings": "h1 h2 h3 h4 h5 h6 dt caption summary legend figcaption",
    "preformatted": "pre xmp listing plaintext",
    "breaks": "br hr input",
    "emphasis": "b strong em i dfn mark u big",
    "anchors": "a area",
    "frames": "frame iframe",
    "images": "img",
    "videos": "video",
    "superscripts": "sup",
    "times": "time",
    "metadata": "title meta link base",
    "scripts": "script",
    "styles": "style",
    "fallbacks": "noscript noframes",
    "unread": "select datalist textarea rp rt annotation annotation-xml desc metadata noembed",
}
_PART_OF_TAG = {tag: part for part, tags in _TAGS.items() for tag in tags.split()}


class Tree:
    def __init__(self, markup: str) -> None:
        parser = LexborHTMLParser(markup, options=LexborDocumentOptions.WO_EVENTS)
        assert parser.root is not None
        self.root: Node = parser.root
        self.body: Node = parser.body or parser.root
        self._parts: dict[str, list[Node]] = {part: [] for part in _TAGS}
        lists = {tag: self._parts[part] for tag, part in _PART_OF_TAG.items()}
        for node in self.root.traverse():
            if (nodes := lists.get(node.tag or "")) is not None:
                nodes.append(node)

    def __getitem__(self, part: str) -> list[Node]:
        """The elements that play a part, in page order."""
        return self._parts[part]

    def remaining(self, part: str) -> Iterator[Node]:
        return (node for node in self._parts[part] if node.parent is not None)


def line_of(node: Node) -> str:
    """An element's text, on one line."""
    return one_line(node.text().replace(BREAK, " "))


def size_of(node: Node) -> int:
    """The length of an element's text, about as a reader would count it."""
    text = node.text(strip=True)
    return len(text) - text.count(BREAK)


def link_size_of(node: Node) -> int:
    return sum(map(size_of, node.css("a[href]")))


def ancestors(node: Node) -> Iterator[Node]:
    parent = node.parent
    while parent is not None and parent.is_element_node:
        yield parent
        parent = parent.parent


def names_of(node: Node) -> str:
    """An element's classes, id and role, in lower case."""
    attributes = node.attributes
    return " ".join(attributes.get(name) or "" for name in ("class", "id", "role")).lower()
