"""How a turn at a URL can end: the `outcome` column of the fetch log."""

from enum import StrEnum

# Starts the `detail` of a duplicate on a mirror. The original follows.
MIRRORS = "mirrors "


class Outcome(StrEnum):
    # After a request.
    STORED = "stored"
    DUPLICATE = "duplicate"
    UNCHANGED = "unchanged"
    NOINDEX = "noindex"
    READ = "read"
    REDIRECTED = "redirected"
    NOT_FOUND = "not found"
    SOFT_404 = "soft 404"
    REFUSED = "refused"
    TOO_LARGE = "too large"
    TAKEN_DOWN = "taken down"
    RETRIED = "retried"
    FAILED = "failed"
    OUTAGE = "outage"
    # Without one.
    FORBIDDEN = "forbidden"
    OUT_OF_SCOPE = "out of scope"
    PRIVATE = "private address"
    TRAP = "trap"
    MIRROR = "mirror"  # only in the logs of 0.1.0, which skipped a mirror's pages
    LIMIT = "limit"
    POSTPONED = "postponed"
    SET_ASIDE = "set aside"
    DROPPED = "dropped"

    @property
    def meaning(self) -> str:
        return _MEANINGS[self]


_MEANINGS = {
    Outcome.STORED: "It was fetched and stored.",
    Outcome.DUPLICATE: "It was fetched and stored, and has the content of an earlier page.",
    Outcome.UNCHANGED: "It has not changed since it was stored.",
    Outcome.NOINDEX: "It asks not to be indexed. Its links still count.",
    Outcome.READ: "It was read to guide the crawl, and is no result itself.",
    Outcome.REDIRECTED: "It redirects to another URL.",
    Outcome.NOT_FOUND: "The server says that there is no such page.",
    Outcome.SOFT_404: "It is the page that the site shows for any unknown address.",
    Outcome.REFUSED: "The server refused the request.",
    Outcome.TOO_LARGE: "It is larger than DOWNLOAD_MAXSIZE.",
    Outcome.RETRIED: "The request got no usable answer, and the URL was queued again.",
    Outcome.FAILED: "It could not be fetched. The next crawl tries again.",
    Outcome.OUTAGE: "Its site has an outage, so the answer was not believed.",
    Outcome.FORBIDDEN: "The site's robots.txt forbids it.",
    Outcome.OUT_OF_SCOPE: "It is outside the crawl's scope, or a filter refuses it.",
    Outcome.PRIVATE: "Its host has a private address, and no seed or setting names that host.",
    Outcome.TRAP: "URLs of its pattern stopped yielding new content.",
    Outcome.MIRROR: "Its host looked like a mirror of another. The next crawl fetches it.",
    Outcome.LIMIT: "It is past a limit on depth, redirects or pages per host.",
    Outcome.POSTPONED: "Its site could not be crawled just then. The next crawl tries again.",
    Outcome.SET_ASIDE: "Workers kept dying while they fetched it, also when it was tried alone.",
    Outcome.TAKEN_DOWN: "It was removed and purged, so no new copy was stored.",
    Outcome.DROPPED: "A middleware or an item pipeline dropped it.",
}
