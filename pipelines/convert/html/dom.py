"""A parsed page.

Each step from the parser into Python costs about as much as parsing the element did. So the page
is read into the kernels' own tree, and Python sees only the elements that it asks for.
"""

from collections.abc import Container

from selectolax import lexbor

from indexlib.kernels._native import Lexbor, Node
from pipelines.convert.html.shadow_roots import scope_of, shown_children, with_open_roots

__all__ = ["CONTAINERS", "FRAMES", "HEADINGS", "PREFORMATTED", "Node", "Tree", "names_of"]

CONTAINERS = "div section article main header footer nav aside form ul ol table center"
HEADINGS = "h1 h2 h3 h4 h5 h6 dt caption summary legend figcaption"
FRAMES = "frame iframe"
PREFORMATTED = "pre xmp listing plaintext"

_LEXBOR = Lexbor(lexbor.__file__)


class Tree:
    def __init__(self, markup: bytes) -> None:
        opened = with_open_roots(markup)
        parser = lexbor.LexborHTMLParser(opened, options=lexbor.LexborDocumentOptions.WO_EVENTS)
        assert parser.root is not None
        self._has_shadow_roots = opened is not markup
        self._parsed_root = parser.root
        children = shown_children(parser) if self._has_shadow_roots else {}
        self.root = _LEXBOR.read(parser.root, children, len(opened))
        self.body = self.root.first("body") or self.root
        self._parsed_body = parser.body or parser.root

    def select(self, selector: str, scopes: Container[int] | None = None) -> list[Node]:
        """What remains of the elements that a CSS selector matches in the body as it was served.

        `scopes` are keys of `styles`, to one of which each element must belong.
        """
        found = self._parsed_body.css(selector)
        if scopes is not None and self._has_shadow_roots:
            found = [node for node in found if scope_of(node) in scopes]
        return self.root.among([node.mem_id for node in found])

    def styles(self) -> dict[int, list[str]]:
        """The texts of the style elements, by the shadow root that they are for, or else by 0."""
        if not self._has_shadow_roots:
            return {0: [node.text() for node in self.root.find("style")]}
        styles: dict[int, list[str]] = {}
        for node in self._parsed_root.css("style"):
            styles.setdefault(scope_of(node), []).append(node.text())
        return styles


def names_of(node: Node) -> str:
    """An element's classes, id and role, in lower case."""
    return " ".join(map(node.get, ("class", "id", "role"))).lower()
