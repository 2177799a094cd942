"""Moved to `indexlib.maintenance.removal`."""

from typing import Any


def __getattr__(name: str) -> Any:
    """Forwards the names that have moved, until their last importers follow."""
    from importlib import import_module

    homes = {
        "spellings": "indexlib.maintenance.removal",
        "how_hidden": "indexlib.maintenance.removal",
        "take_down": "indexlib.maintenance.removal",
        "restore": "indexlib.maintenance.removal",
        "Removal": "indexlib.maintenance.removal",
        "Restoration": "indexlib.maintenance.removal",
    }
    if name not in homes:
        raise AttributeError(name)
    return getattr(import_module(homes[name]), name)
