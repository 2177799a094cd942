"""What the operator's pages need from the crawler, which this package may not import."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any, NamedTuple, Protocol

from indexlib.sources.model import Config


class SourceProgress(NamedTuple):
    pages: int
    queued: int | None  # URLs of its hosts; None if the frontier can't be read
    last_success: datetime | None
    problems: Sequence[tuple[str, str]]  # a message, and a URL that it concerns
    is_refresh_waiting: bool


class UrlReport(NamedTuple):
    """The answer of `freshdex why`."""

    url: str
    verdict: str
    reason: str
    other: str | None  # the page that it duplicates or redirects to
    fetches: Sequence[Mapping[str, Any]]  # rows of the fetch log, oldest first


class BrokenTarget(NamedTuple):
    url: str
    status: int
    pages: Sequence[str]  # that link to it


class CrawlView(Protocol):
    """A crawl as seen from outside. The methods block, and each server process gets a copy."""

    def progress(self, config: Config) -> Mapping[str, SourceProgress]:
        """By the source's name, also for sources that only imported rows name."""

    def why(self, url: str) -> UrlReport: ...

    def broken_links(self, source: str | None) -> Sequence[BrokenTarget]:
        """Those on one source's pages, or on all. The most linked comes first."""

    def request_refresh(self, source: str) -> None: ...
