"""A page's links and their anchor text."""

import re

from pipelines.convert.html.tree import Node, Tree, line_of
from pipelines.convert.links import LinkCollector
from pipelines.convert.spacing import one_line

Reference = tuple[Node, str, dict[str, str | None]]

_NOFOLLOW = re.compile(r"\b(?:nofollow|ugc|sponsored)\b", re.I)
_PERMALINK_SIGNS = frozenset(["¶", "§", "#", "🔗", "⚓", "∞", "\uf0c1", "\ue157"])
_PERMALINK_CLASS = re.compile(r"headerlink|permalink|hash-link|skip")


def read_references(tree: Tree) -> list[Reference]:
    """Each element that leads somewhere, with where to and its attributes."""
    return [
        (node, reference, attributes)
        for part, name in (("anchors", "href"), ("frames", "src"))
        for node in tree[part]
        if (reference := (attributes := node.attributes).get(name)) is not None
    ]


def read_anchors(references: list[Reference], links: LinkCollector) -> list[tuple[Node, int]]:
    """Collect the links and remove permalink signs. Gives each link with its text's length."""
    sizes = []
    for node, reference, attributes in references:
        text = line_of(node)
        sizes.append((node, len(text)))
        if text in _PERMALINK_SIGNS and "#" in reference:
            node.decompose()
        elif reference.startswith("#"):
            if _PERMALINK_CLASS.search(attributes.get("class") or "") and _is_aid(text):
                node.decompose()
        else:
            if not text and node.parent is not None:
                labels = map(attributes.get, ("alt", "aria-label", "title"))
                text = one_line(next(filter(None, labels), ""))
            relation = attributes.get("rel")
            links.add(reference, text, relation is not None and bool(_NOFOLLOW.search(relation)))
        following = node.next
        if following is not None and following.tag == "a":
            node.insert_after(" ")  # links in a row are spaced by a style sheet
    return sizes


def _is_aid(text: str) -> bool:
    """Some sites make the whole heading its own permalink, and that text must stay."""
    return text.lower().startswith(("permalink", "link to", "direct link", "skip "))
