"""Leaving out a site's menus, headers and footers, by looking at one page alone.

Landmarks and position propose what to leave out; then each proposal is checked for signs that it
is the page's content after all. In doubt, text stays.
"""

import re
from collections.abc import Iterator
from functools import cached_property

from pipelines.convert.html.landmarks import Landmark, find_landmarks
from pipelines.convert.html.tree import (
    Node,
    Tree,
    ancestors,
    line_of,
    link_size_of,
    names_of,
    size_of,
)
from pipelines.convert.spacing import BREAK

_CONTENT = (Landmark.MAIN, Landmark.ARTICLE)
_CONTENTS_NAME = re.compile(r"(?<![a-z])(?:toc|toctree|contents)(?![a-z])")
_PLAIN_MENU_NAME = re.compile(r"(?:menu|nav|crumbs?)(?!\S)")
_LINK_SHARE_OF_NAMED_MENU = 0.5
_LINK_SHARE_OF_UNNAMED_MENU = 0.7
_LEAST_LINKS_OF_UNNAMED_MENU = 3
_LONGEST_LABEL = 80
_LEAST_PROSE = 500


def remove_boilerplate(tree: Tree, title: str) -> None:
    for node in _Page(tree, title).boilerplate():
        node.decompose()


class _Page:
    def __init__(self, tree: Tree, title: str) -> None:
        self._tree = tree
        self._title = title.casefold()
        self._marked = find_landmarks(tree)
        self._kinds = {node.mem_id: kind for node, kind in self._marked}
        self._content = [node for node, kind in self._marked if kind in _CONTENT]
        self._mains = [node for node, kind in self._marked if kind is Landmark.MAIN]
        # An article may be a teaser in a sidebar, so it counts only where there is no main.
        self._holders = {
            each.mem_id
            for node in self._mains or self._content[:1]
            for each in (node, *ancestors(node))
        }

    def boilerplate(self) -> list[Node]:
        proposed: dict[int, Node] = {}
        for node, kind in self._marked:
            if (
                kind not in _CONTENT
                and not _lies_in(node, proposed)
                and self._is_chrome(node, kind)
            ):
                proposed[node.mem_id] = node
        for node in self._unnamed_menus(proposed):
            proposed[node.mem_id] = node
        chosen = [node for node in proposed.values() if not _lies_in(node, proposed)]
        chosen = self._sparing_sole_content(chosen)
        for node in chosen:
            if self._kinds.get(node.mem_id) is Landmark.HEADER:
                self._rescue_title(node)
        return chosen

    def _is_chrome(self, node: Node, kind: Landmark) -> bool:
        if node.mem_id in self._holders and (self._mains or kind is not Landmark.ASIDE):
            return False
        within = next((a for a in ancestors(node) if self._kinds.get(a.mem_id) in _CONTENT), None)
        if kind in (Landmark.HEADER, Landmark.FOOTER):
            if within is not None or any(each.tag == "section" for each in ancestors(node)):
                return kind is Landmark.FOOTER and _is_menu(node, _LINK_SHARE_OF_UNNAMED_MENU)
            return kind is Landmark.FOOTER or not (
                self._is_prose(node) or self._is_own_header(node)
            )
        if kind is Landmark.MENU or (kind is Landmark.ASIDE and within is not None):
            is_label = within is None and size_of(node) < _LONGEST_LABEL and _is_plain_menu(node)
            if not is_label and not _is_menu(node, _LINK_SHARE_OF_NAMED_MENU):
                return False
            if node.css_first("h1") is not None and self._is_prose(node):
                return False
        return not self._is_table_of_contents(node, within) and not self._is_prose(node)

    def _is_prose(self, node: Node) -> bool:
        """Whether it holds most of the page's running text, as an unclosed header does."""
        if self._mains or size_of(node) < _LEAST_PROSE:
            return False
        prose = size_of(node) - link_size_of(node)
        has_paragraphs = len(node.css("p,h1,h2,h3,pre,br")) > 1
        return has_paragraphs and prose >= max(_LEAST_PROSE, self._prose * 2 / 3)

    def _is_table_of_contents(self, node: Node, within: Node | None) -> bool:
        """Whether its links are what the page is there for."""
        is_named = _CONTENTS_NAME.search(names_of(node)) is not None
        if within is None and (self._mains or not is_named):
            return False
        if not is_named and not self._follows_heading(node, within):
            return False
        return size_of(node) > size_of(within or self._tree.body) / 2

    @staticmethod
    def _follows_heading(node: Node, within: Node | None) -> bool:
        first = within.css_first(f"h1,h2,{node.tag}") if within else None
        return first is not None and (first.mem_id != node.mem_id or bool(node.css_first("h1")))

    def _is_own_header(self, node: Node) -> bool:
        """Whether it introduces this page, where a site's header has links or the site's name."""
        heading = self._sole_h1(node)
        if heading is None or node.css_first("a[href],nav") is not None:
            return False
        return self._title.startswith(line_of(heading).casefold())

    def _rescue_title(self, header: Node) -> None:
        heading = self._sole_h1(header)
        if heading is not None and line_of(heading).casefold() in self._title:
            header.insert_before(heading, move=True)
            heading.insert_after(BREAK)

    def _sole_h1(self, node: Node) -> Node | None:
        return node.css_first("h1") if len(self._h1s) == 1 else None

    def _unnamed_menus(self, proposed: dict[int, Node]) -> Iterator[Node]:
        """Blocks of links beside the main element, or else before the first heading."""
        if len(self._mains) == 1:
            beside = [*_beside(self._mains[0], "prev"), *_beside(self._mains[0], "next")]
        else:
            headings = self._h1s or [h for h in self._tree.remaining("headings") if h.tag == "h2"]
            first = next((h for h in headings if not _lies_in(h, proposed)), None)
            beside = list(_beside(first, "prev")) if first else []
        for node in beside:
            if node.mem_id in proposed or self._kinds.get(node.mem_id) in _CONTENT:
                continue
            has_links = len(node.css("a[href]")) >= _LEAST_LINKS_OF_UNNAMED_MENU
            if has_links and _is_menu(node, _LINK_SHARE_OF_UNNAMED_MENU):
                yield node

    def _sparing_sole_content(self, chosen: list[Node]) -> list[Node]:
        """If no more than a heading would be left, the largest part was the content."""
        parts = [node for node in chosen if self._kinds.get(node.mem_id) is not Landmark.FOOTER]
        if self._mains or not parts:
            return chosen
        gone = {node.mem_id: node for node in chosen}
        heading = sum(size_of(node) for node in self._h1s if not _lies_in(node, gone))
        if self._size - sum(map(size_of, chosen)) - heading > 0:
            return chosen
        spared = max(parts, key=size_of)
        del gone[spared.mem_id]
        inner = [
            node
            for node, kind in self._marked
            if kind in (Landmark.NAVIGATION, Landmark.FOOTER, Landmark.NOTICE)
            and _lies_in(node, {spared.mem_id: spared})
        ]
        leaves_text = sum(map(size_of, inner)) < size_of(spared) - sum(
            map(size_of, spared.css("h1"))
        )
        return [*gone.values(), *(inner if leaves_text else [])]

    @cached_property
    def _h1s(self) -> list[Node]:
        return [node for node in self._tree.remaining("headings") if node.tag == "h1"]

    @cached_property
    def _size(self) -> int:
        return size_of(self._tree.body)

    @cached_property
    def _prose(self) -> int:
        return self._size - link_size_of(self._tree.body)


def _lies_in(node: Node, others: dict[int, Node]) -> bool:
    return bool(others) and any(each.mem_id in others for each in ancestors(node))


def _is_menu(node: Node, least_link_share: float) -> bool:
    return link_size_of(node) >= least_link_share * size_of(node)


def _is_plain_menu(node: Node) -> bool:
    return bool(_PLAIN_MENU_NAME.search(names_of(node))) and node.css_first("h1,h2,h3,p") is None


def _beside(node: Node, direction: str) -> Iterator[Node]:
    """The elements that wholly precede (`prev`) or follow (`next`) this one in the body."""
    for each in (node, *ancestors(node)):
        if each.tag == "body":
            return
        while (each := getattr(each, direction)) is not None:
            if each.is_element_node:
                yield each
