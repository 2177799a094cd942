"""Which release of Freshdex this is."""

from functools import cache
from importlib import metadata


@cache
def our_release() -> str:
    try:
        return metadata.version("freshdex")
    except metadata.PackageNotFoundError:
        return "from source"
