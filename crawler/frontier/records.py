"""What a worker keeps in the frontier: how each queued URL was reached, and what each one gave."""

import json
from collections.abc import Mapping, Sequence
from enum import StrEnum
from functools import lru_cache
from typing import Any, NamedTuple, Self

from crawler.frontier.contract import LAST_PRIORITY, Table, Task
from crawler.policy.freshness import History
from crawler.policy.gist import Gist
from pipelines.change import content_key, conversion_key

# Priorities below this are for seeds, revisits and URLs whose PageRank is known.
FIRST_UNRANKED = 100
# A counter in the frontier.
WITNESS_REQUESTS = "witness requests"
UNSETTLED = "unsettled "

_to_json = json.JSONEncoder(separators=(",", ":")).encode


class Kind(StrEnum):
    """Why a URL is fetched: the `kind` column of the fetch log."""

    PAGE = "page"
    SITEMAP = "sitemap"
    FEED = "feed"
    ROBOTS = "robots"
    PROBE = "probe"  # a guess, which may well not exist
    WITNESS = "witness"  # a known page, asked to tell whether its site is well
    LOGIN = "login"  # a step of logging in, or a request that shows whether the session lasts
    RESOURCE = "resource"  # a script, or data that one loads, for a page in the browser


LISTINGS = (Kind.SITEMAP, Kind.FEED)


class UrlMeta(NamedTuple):
    """How a URL was reached."""

    depth: int = 0
    # Under scope=web the seed that led here, else empty. Format 1 has that seed's category.
    found_by: str | None = None
    after_barren: bool = False  # linked from a page that had no new content
    seed: str | None = None  # the seed that it is, or that redirects to it
    kind: str = Kind.PAGE
    attempt: int = 0  # failures in this run
    afresh: bool = False  # fetch and store it even if it has not changed
    via: Sequence[str] = ()  # the redirects, or the sitemap indexes, that led here
    address: str | None = None  # the spelling that a redirect asked for, if not the canonical one
    robots_tag: str | None = None  # the X-Robots-Tag of a 304, which the page may lack

    def encode(self) -> str:
        """The fields as a JSON array, without its brackets and its trailing defaults."""
        kept = len(self)
        while kept > 1 and self[kept - 1] == _PLAIN_META[kept - 1]:
            kept -= 1
        return _to_json(self[:kept])[1:-1]

    @staticmethod
    @lru_cache(maxsize=256)  # most URLs are reached in one of a few ways
    def decode(text: str) -> "UrlMeta":
        return UrlMeta(*json.loads(f"[{text}]"))

    @property
    def priority(self) -> int:
        """Seeds, then breadth first."""
        return 0 if self.seed else min(FIRST_UNRANKED + self.depth, LAST_PRIORITY - 1)

    def task(self, url: str) -> Task:
        return Task(url, self.priority, self.encode())


_PLAIN_META = UrlMeta()


class PageRecord(NamedTuple):
    """What a revisit needs to know of a URL that has been answered."""

    history: History
    depth: int = 0
    found_by: str | None = None  # as in UrlMeta
    kind: str = Kind.PAGE
    # Identifies the corpus's latest row for the URL; None if that is no row, or a plain tombstone.
    content: int | None = None
    etag: str | None = None
    last_modified: str | None = None
    is_page: bool = False  # that row is a document, not a redirect
    sequence: int = 0  # of that row, which the next must exceed on whatever machine it is written
    gist: str | None = None  # an encoded Gist of the page's text
    robots_tag: str | None = None
    lacks_text: bool = False  # its conversion had a problem, so a revisit tries that again
    is_noindex: bool = False
    wall: int | None = None  # the key of the wall that an outage last showed in its place
    is_file: bool = False  # not HTML, and so often served apart from a site's pages
    row_url: str | None = None  # where a middleware fetched another URL, the one that was stored
    fingerprint: int | None = None  # of the text that it last had, to disclaim when that changes
    is_private: bool = False  # as its row says
    conversion: int | None = None  # the `conversion_key` under which `content` was computed
    is_rendered: bool = False

    def encode(self) -> bytes:
        kept = len(self)
        while kept > 2 and self[kept - 1] == self._field_defaults[self._fields[kept - 1]]:
            kept -= 1
        fields = _to_json(self[1:kept])
        return fields.encode() + b"\n" + self.history.to_bytes()

    @classmethod
    def decode(cls, record: bytes) -> Self:
        fields, _, history = record.partition(b"\n")
        return cls(History.from_bytes(history), *json.loads(fields))

    @staticmethod
    def history_bytes(record: bytes) -> bytes:
        """The encoded history alone, for planning over many records."""
        return record.partition(b"\n")[2]

    def showing(self, row: Mapping[str, Any], content: int, robots_tag: str | None) -> Self:
        """With what it says of the URL's content taken from a corpus row."""
        is_page = not row["deleted"]
        return self._replace(
            content=content,
            is_page=is_page,
            gist=Gist.of(row["sketch"]).encode() if row["sketch"] else None,
            robots_tag=robots_tag,
            lacks_text=bool(row["problem"]) and not row["text"],
            is_noindex=bool(row["noindex"]),
            is_file=is_page and row["filetype"] != "html" and not row["url"].startswith("file:"),
            wall=None,
            is_private=is_page and bool(row["is_private"]),
            fingerprint=row["fingerprint"],
            conversion=conversion_key(row) if is_page else None,
            is_rendered=bool(row.get("rendered")),
        )

    def history_after(self, now: float, *, changed: bool, is_result: bool) -> History:
        """A page that turns into a redirect or asks not to be indexed counts as removed."""
        history = self.history
        was_result = self.is_page and not self.is_noindex
        if not is_result and (was_result or history.gone_at not in (0, history.first_seen)):
            return history._replace(failing_time=-1.0).gone(now)
        return history.visited(now, changed)

    def revisit(self, url: str, priority: int = 1, *, afresh: bool = False) -> Task:
        meta = UrlMeta(self.depth, self.found_by, kind=self.kind, afresh=afresh)
        return Task(url, priority, meta.encode())


def unsettled_entry(worker: str) -> tuple[Table, str]:
    """Holds the sequence from which a worker's rows may be newer than the frontier's records."""
    return Table.CRAWL, UNSETTLED + worker


def redirect_key(target: str) -> int:
    """The `content` of a URL that redirects to `target`."""
    return content_key({"redirect_to": target})
