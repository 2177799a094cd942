"""What an element's tag, role, classes and id say that it is."""

import re
from enum import Enum, auto
from functools import lru_cache

from indexlib.kernels._native import ClassCache
from pipelines.convert.html.dom import CONTAINERS, Node, Tree, names_of


class Landmark(Enum):
    MAIN = auto()
    ARTICLE = auto()
    HEADER = auto()
    FOOTER = auto()
    NAVIGATION = auto()
    ASIDE = auto()
    NOTICE = auto()
    """An advert, a cookie notice, a row of buttons."""
    MENU = auto()
    """Named like navigation. It may be a restaurant's menu, so its share of links decides."""


_OF_TAG = {
    "main": Landmark.MAIN,
    "article": Landmark.ARTICLE,
    "header": Landmark.HEADER,
    "footer": Landmark.FOOTER,
    "nav": Landmark.NAVIGATION,
    "aside": Landmark.ASIDE,
}
_OF_ROLE = {
    "main": Landmark.MAIN,
    "article": Landmark.ARTICLE,
    "banner": Landmark.HEADER,
    "contentinfo": Landmark.FOOTER,
    "navigation": Landmark.NAVIGATION,
    "menubar": Landmark.NAVIGATION,
    "search": Landmark.NOTICE,
    "complementary": Landmark.ASIDE,
}
_PLACE = r"(?:(?:site|page|main|global|top|bottom|left|right|primary|mobile|sub|the)[-_]?)?"
_BOX = r"(?:[-_]*(?:wrap|wrapper|container|bar|area|box|inner|links|top|bottom|banner|slot|unit))?"
_WHOLE_NAMES = {
    Landmark.HEADER: r"header|masthead|topbar|branding",
    Landmark.FOOTER: r"footer|colophon",
    Landmark.NAVIGATION: r"nav[-_]?(?:bar|header|footer)?|navigation|bread[-_]?crumbs?|pagination",
    Landmark.NOTICE: r"ads?|advert(?:isement|ising)?s?|adsbygoogle|sponsored|skip[-_]?(?:link|nav)"
    r"|(?:share|social)[-_]?(?:buttons|links|icons|share)",
    Landmark.ARTICLE: r"(?:post|entry|article)(?:[-_]?(?:content|body))?|hentry",
}
_WHOLE_NAME = re.compile(
    "|".join(f"(?P<{kind.name}>{_PLACE}(?:{names}){_BOX})" for kind, names in _WHOLE_NAMES.items())
)
# With any prefix, such as a design system's, and the names of the common consent managers.
_CONSENT_NOTICE = re.compile(
    r"(?:cookies?|consent|gdpr|ccpa)[-_]*(?:(?:consent|law|policy|info)[-_]*)*"
    r"(?:banner|bar(?![a-z])|notice|notification|consent|pop-?up|dialog|modal|overlay|prompt"
    r"|message|warning|alert|disclaimer|compliance)"
    r"|^(?:onetrust-|cybotcookiebot|cc-(?:window|banner)|cc-main|didomi-|usercentrics-|qc-cmp|cky-"
    r"|osano-cm-|truste[-_]|cmplz-|iubenda-cs|sp_message_container)"
)
_CONSENT_PREFIXES = (
    *("cookie", "consent", "gdpr", "cc", "onetrust", "cybot", "didomi", "usercentrics", "qc"),
    *("cky", "osano", "truste", "cmplz", "iubenda", "message", "eucookie", "sitecookie"),
)
_CONSENT_LABEL = re.compile(r"\bcookies?\b|\bconsent\b", re.I)
_DIALOG_ROLES = ("dialog", "alertdialog", "region", "alert")
_LONGEST_NOTICE = 1500
_PART_OF_NAME = re.compile(
    r"menu|sidebar|crumb|footer|pager|banner|(?<![a-z])(?:top|sub|side|main|doc)?nav(?!y|al)"
)
_SIDEBAR = re.compile(rf"{_PLACE}side[-_]?bar{_BOX}", re.I)
_LETTERS = re.compile(r"[a-z]+")
_SECTION_CLASS = re.compile(r"\b(?:sect(?:ion|\d)|chapter|refsect\d)\b")

_CACHE = ClassCache()


def find_landmarks(tree: Tree) -> list[tuple[Node, Landmark]]:
    """The elements that are landmarks; of two that are nested, mostly the outer one first."""
    found = []
    for tags in (CONTAINERS, "td", "p", "ins"):
        for node in tree.root.find_by_class(tags, _may_be_landmark, _CACHE):
            kind = _landmark_of(node)
            # A cell or a paragraph that is called a header is a table's, or a subheading.
            if kind and (tags == CONTAINERS or kind is not Landmark.HEADER):
                found.append((node, kind))
    return found + [(node, Landmark.NOTICE) for node in _consent_notices(tree)]


def _consent_notices(tree: Tree) -> list[Node]:
    """The elements that ask for consent to cookies, but no text that is about such notices."""
    named = [
        node
        for node in tree.root.find_named(f"{CONTAINERS} dialog p", _CONSENT_PREFIXES)
        if any(map(_CONSENT_NOTICE.search, names_of(node).split()))
        and not _SECTION_CLASS.search(node.get("class"))
    ]
    labelled = [
        node
        for node in tree.root.find(f"{CONTAINERS} dialog", having="aria-label")
        if (node.tag == "dialog" or node.get("role") in _DIALOG_ROLES)
        and _CONSENT_LABEL.search(node.get("aria-label"))
        and node.first("button input")
    ]
    return [node for node in named + labelled if not _is_content(node)]


def _is_content(node: Node) -> bool:
    if node.first("main article pre"):
        return True
    if node.first("button input"):
        return bool(node.first("h1")) and node.size() > _LONGEST_NOTICE
    heading = node.first("h1 h2 h3 h4")
    is_section = heading is not None and (heading.tag == "h1" or _is_slug(node.get("id"), heading))
    return is_section or node.size() > _LONGEST_NOTICE


def _may_be_landmark(tag: str, classes: str, role: str, has_id: bool) -> bool:
    kind, may_go_by_id = _apart_from_id(tag, classes, role)
    return kind is not None or (may_go_by_id and has_id)


def _landmark_of(node: Node) -> Landmark | None:
    kind, may_go_by_id = _apart_from_id(node.tag, node.get("class"), node.get("role"))
    if not may_go_by_id or not (element_id := node.get("id")):
        return kind
    named = Landmark.ASIDE if _SIDEBAR.fullmatch(element_id) else _named(element_id)
    if named and (heading := node.first("h1 h2 h3 h4")) and _is_slug(element_id, heading):
        return Landmark.MENU
    return named


@lru_cache(maxsize=4096)
def _apart_from_id(tag: str, classes: str, role: str) -> tuple[Landmark | None, bool]:
    """The landmark by tag, classes and role, and whether the id should be checked too."""
    named = _named(classes)
    if stated := _OF_ROLE.get(role) or _OF_TAG.get(tag):
        return named if named is Landmark.NOTICE else stated, False
    # A section's id is made from its heading, which may well be "Navigation".
    return named, not (named or tag == "section" or _SECTION_CLASS.search(classes))


def _is_slug(element_id: str, heading: Node) -> bool:
    return _LETTERS.findall(element_id.lower()) == _LETTERS.findall(heading.text().lower())


@lru_cache(maxsize=4096)
def _named(names: str) -> Landmark | None:
    names = names.lower()
    for name in names.split():
        if match := _WHOLE_NAME.fullmatch(name):
            return Landmark[match.lastgroup or ""]
    return Landmark.MENU if _PART_OF_NAME.search(names) else None
