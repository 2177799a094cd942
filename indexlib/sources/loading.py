"""Imports the code that a source or a setting names, without Scrapy."""

from collections.abc import Callable
from importlib import import_module
from typing import Any, cast

from indexlib.errors import UsageError


def load_url_filter(path: Any, setting: str = "url_filters") -> Callable[[str], bool]:
    """The function at this path, or an instance of the class."""
    loaded = checked_import(setting, path)
    accepts = loaded() if isinstance(loaded, type) else loaded
    if not callable(accepts):
        raise UsageError(f"{setting}: {path} is no function or class that takes a URL.")
    return cast(Callable[[str], bool], accepts)


def checked_import(setting: str, path: Any) -> Any:
    """A settings module may give the object itself in place of its path."""
    if not isinstance(path, str):
        return path
    module, _, name = path.rpartition(".")
    try:
        return getattr(import_module(module), name)
    except (ImportError, AttributeError, TypeError, ValueError) as error:
        raise UsageError(
            f"{setting}: can't import {path} ({error}). "
            "Write it as package.module.name, in a folder on PYTHONPATH."
        ) from None
