"""The links of a page's adverts, which may differ on every request."""

import re
from functools import lru_cache

from pipelines.convert.html.dom import FRAMES, Node, Tree
from pipelines.convert.link_collector import LinkCollector

_ADVERT_NAME = re.compile(
    r"(?<![a-z])(?:ads?|advert[a-z]*|adsbygoogle|ad(?:box|slot|unit)|sponsor(?:ed)?|promo)(?![a-z])",
    re.I,
)
_ADVERT_PREFIXES = ("ad", "sponsor", "promo")
_LINKING = f"a area {FRAMES}"


def find_advert_links(tree: Tree) -> set[Node]:
    """The links and frames within elements that are named as adverts, and sponsored links."""
    found = {node for node in tree.root.find("a", having="rel") if "sponsored" in node.get("rel")}
    for node in tree.root.find_named(f"div aside section p ins a {FRAMES}", _ADVERT_PREFIXES):
        if _names_advert(node.get("class")) or _names_advert(node.get("id")):
            found.update(node.find(_LINKING))
    return found


def advert_targets(tree: Tree, in_adverts: set[Node], links: LinkCollector) -> list[str]:
    """The targets that only adverts link to. What stayed in the main content is no advert."""
    adverts = {node for node in in_adverts if node.is_removed or node.tag == "iframe"}
    if not adverts:
        return []
    others = set(tree.root.find(_LINKING, with_removed=True)) - adverts

    def targets(nodes: set[Node]) -> set[str]:
        references = (node.get("href") or node.get("src") for node in nodes)
        return set(filter(None, map(links.resolve, filter(None, references))))

    return sorted(targets(adverts) - targets(others))


@lru_cache(maxsize=4096)
def _names_advert(names: str) -> bool:
    return _ADVERT_NAME.search(names) is not None
