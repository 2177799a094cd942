"""The parts of a page that `data-nosnippet` keeps out of snippets."""

from pipelines.convert.html.dom import Node, Tree


class MarkedParts:
    """The marked elements. Create it before removing boilerplate, which detaches elements."""

    def __init__(self, tree: Tree) -> None:
        self._marked: set[Node] = set()
        for node in tree.root.find(having="data-nosnippet"):
            if node not in self._marked:
                self._marked.update(node.find())

    def touch(self, node: Node) -> bool:
        """Whether any of the element's text is marked."""
        return not self._marked.isdisjoint(node.find())

    def passages(self, content: list[Node]) -> list[str]:
        """The marked text within the `content` elements."""
        if not self._marked:
            return []
        passages = []
        for part in content:
            covered: set[Node] = set()
            for node in part.find():
                if node in self._marked and node not in covered:
                    covered.update(node.find())
                    passages.append(node.blocks())
        return list(dict.fromkeys(filter(None, passages)))
