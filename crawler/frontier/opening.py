"""Chooses the frontier that the settings ask for."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from crawler.frontier.contract import Frontier, FrontierOptions
from indexlib.errors import UsageError
from indexlib.sources.loading import checked_import

LOCAL = "crawler.frontier.local.LocalFrontier"
SHARED = "crawler.frontier.shared.SharedFrontier"


def open_frontier(settings: Mapping[str, Any], *, read_only: bool = False) -> Frontier:
    """Open FRONTIER, else the one at REDIS_URL, else the one in DATA_DIR.

    A read-only frontier that no crawl has made yet is empty.
    """
    defaults = FrontierOptions(Path(settings["DATA_DIR"]))
    options = defaults._replace(
        lease_seconds=float(settings.get("FRONTIER_LEASE_SECONDS") or defaults.lease_seconds),
        name=settings.get("CRAWL_NAME") or defaults.name,
        read_only=read_only,
    )
    chosen = settings.get("FRONTIER") or (SHARED if settings.get("REDIS_URL") else LOCAL)
    back_end = checked_import("FRONTIER", chosen)
    if not (isinstance(back_end, type) and issubclass(back_end, Frontier)):
        raise UsageError(f"FRONTIER must name a subclass of {Frontier.__module__}.Frontier.")
    return back_end.open(options, dict(settings))
