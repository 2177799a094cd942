"""Image statistics."""

import re
from collections import Counter
from typing import Any

from pipelines.analyzers import tree_of
from pipelines.items import PageItem

_FORMAT = re.compile(r"^data:image/(\w+)|\.(\w{3,4})(?:[?#]|$)")


def images(page: PageItem) -> dict[str, Any] | None:
    """A page's images, by what their markup says: the files themselves aren't fetched."""
    tree = tree_of(page)
    found = [node.attributes for node in tree.css("img")] if tree else []
    if not found:
        return None
    areas = [_length(image.get("width")) * _length(image.get("height")) for image in found]
    return {
        "count": len(found),
        "without_alt": sum("alt" not in image for image in found),
        "without_size": areas.count(0),
        "stated_pixels": sum(areas),
        "formats": Counter(_format(image.get("src") or "") for image in found),
    }


def _length(value: str | None) -> int:
    match = re.fullmatch(r"\s*(\d{1,6})(?:px)?\s*", value or "")
    return int(match[1]) if match else 0


def _format(source: str) -> str:
    match = _FORMAT.search(source)
    return (match[1] or match[2]).lower().replace("jpeg", "jpg") if match else "unknown"
