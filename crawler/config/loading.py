"""Imports what a setting names. `freshdex up` uses this to start serving, so it needs no Scrapy."""

from importlib import import_module
from typing import Any

from indexlib.errors import UsageError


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
