"""What a worker keeps in the frontier: a note on each queued URL, a record of each fetched one."""

import json
from collections.abc import Sequence
from enum import StrEnum
from typing import NamedTuple, Self

import xxhash

from crawler.frontier.contract import LAST_PRIORITY, Task
from crawler.policy.freshness import History
from pipelines.change import change_fingerprint

# Priorities below this are for seeds, revisits and URLs whose PageRank is known.
FIRST_UNRANKED = 100


class Kind(StrEnum):
    """Why a URL is fetched: the `kind` column of the fetch log."""

    PAGE = "page"
    SITEMAP = "sitemap"
    FEED = "feed"
    ROBOTS = "robots"
    PROBE = "probe"  # a guess, which may well not exist


LISTINGS = (Kind.SITEMAP, Kind.FEED)


class Note(NamedTuple):
    """How a URL was reached."""

    depth: int = 0
    category: str | None = None
    after_barren: bool = False  # linked from a page that had no new content
    seed: str | None = None  # the seed that it is, or that redirects to it
    kind: str = Kind.PAGE
    attempt: int = 0  # failures in this run
    afresh: bool = False  # fetch and store it even if it has not changed
    via: Sequence[str] = ()  # the redirects, or the sitemap indexes, that led here
    address: str | None = None  # the spelling that a redirect asked for, if not the canonical one

    def encode(self) -> str:
        """The fields as a JSON array, without its brackets and its trailing defaults."""
        kept = len(self)
        while kept > 1 and self[kept - 1] == _PLAIN_NOTE[kept - 1]:
            kept -= 1
        return json.dumps(self[:kept], separators=(",", ":"))[1:-1]

    @classmethod
    def decode(cls, text: str) -> Self:
        return cls(*json.loads(f"[{text}]"))

    @property
    def priority(self) -> int:
        """Seeds, then breadth first."""
        return 0 if self.seed else min(FIRST_UNRANKED + self.depth, LAST_PRIORITY - 1)

    def task(self, url: str) -> Task:
        return Task(url, self.priority, self.encode())


_PLAIN_NOTE = Note()


class PageRecord(NamedTuple):
    """What a revisit needs to know of a URL that has been answered."""

    history: History
    depth: int = 0
    category: str | None = None
    kind: str = Kind.PAGE
    # Identifies the corpus's latest row for the URL; None if that is no row, or a plain tombstone.
    content: int | None = None
    etag: str | None = None
    last_modified: str | None = None
    is_page: bool = False  # that row is a document, not a redirect

    def encode(self) -> bytes:
        return json.dumps(self[1:], separators=(",", ":")).encode() + b"\n" + self[0].to_bytes()

    @classmethod
    def decode(cls, record: bytes) -> Self:
        fields, _, history = record.partition(b"\n")
        return cls(History.from_bytes(history), *json.loads(fields))

    @staticmethod
    def history_bytes(record: bytes) -> bytes:
        """The encoded history alone, for planning over many records."""
        return record.partition(b"\n")[2]

    def revisit(self, url: str, priority: int = 1) -> Task:
        return Task(url, priority, Note(self.depth, self.category, kind=self.kind).encode())


def content_key(
    *,
    title: str | None = None,
    text: str | None = None,
    body: bytes | None = None,
    noindex: bool = False,
    canonical: str | None = None,
    redirect_to: str | None = None,
) -> int:
    """Equal for two fetches of a URL that need only one row in the corpus.

    `body` is looked at only where there is no text.
    """
    content = (
        change_fingerprint(title or "", text) if text else xxhash.xxh3_64(body or b"").digest()
    )
    return xxhash.xxh3_64_intdigest(ascii((content, noindex, canonical, redirect_to)).encode())
