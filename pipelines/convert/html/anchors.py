"""A page's links and their anchor text."""

import re

from pipelines.convert.html.tree import Node, Tree
from pipelines.convert.links import LinkCollector
from pipelines.convert.spacing import one_line

_NOFOLLOW = re.compile(r"\b(?:nofollow|ugc|sponsored)\b", re.I)
_PERMALINK_SIGNS = frozenset(["¶", "§", "#", "🔗", "⚓", "∞", "\uf0c1", "\ue157"])
_AIDS = ("Permalink", "permalink", "Link to", "Direct link", "Skip ")
_PERMALINK_CLASS = re.compile(r"headerlink|permalink|hash-link|skip")


def read_anchors(tree: Tree, links: LinkCollector) -> list[tuple[Node, int]]:
    """Collect the links and remove permalink signs. Gives each link with its text's length."""
    sizes = []
    for node in tree["anchors"]:
        attributes = node.attributes
        reference = attributes.get("href")
        if not reference:
            continue
        text = one_line(node.text_lexbor())
        if "#" in reference and (
            text in _PERMALINK_SIGNS or (text.startswith(_AIDS) and _is_named_as_aid(attributes))
        ):
            node.decompose()
            continue
        sizes.append((node, len(text)))
        following = node.next
        if following is not None and following.tag_id == node.tag_id:
            node.insert_after(" ")  # links in a row are spaced by a style sheet
        if reference[0] != "#":
            relation = attributes.get("rel")
            nofollow = relation is not None and _NOFOLLOW.search(relation) is not None
            links.add(reference, text or _label(node), nofollow)
    for node in tree["frames"]:
        links.add(node.attrs.get("src") or None, _label(node))
    return sizes


def _label(node: Node) -> str:
    labels = map(node.attributes.get, ("alt", "aria-label", "title"))
    is_hidden = node.parent is None
    return "" if is_hidden else one_line(next(filter(None, labels), ""))


def _is_named_as_aid(attributes: dict[str, str | None]) -> bool:
    """Some sites make a whole heading its own permalink, so the class alone isn't enough."""
    return bool(_PERMALINK_CLASS.search(attributes.get("class") or ""))
