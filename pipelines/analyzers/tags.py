"""Tag counts."""

from collections import Counter

from pipelines.analyzers import tree_of
from pipelines.items import PageItem


def tags(page: PageItem) -> dict[str, int] | None:
    """How often each element occurs."""
    tree = tree_of(page)
    return None if tree is None else Counter(node.tag or "" for node in tree.css("*"))
