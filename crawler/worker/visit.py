"""The typed records that go with a URL through one worker."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

from scrapy import Request
from scrapy.exceptions import IgnoreRequest
from scrapy.http import Response

from crawler.frontier.contract import Fate, Lease
from crawler.outcomes import Outcome
from crawler.records import Note, PageRecord
from pipelines.items import PageItem
from pipelines.stages import response_headers

_TRIP = "trip"


@dataclass(slots=True, eq=False)
class Visit:
    """One turn at a URL, from taking its lease to settling it."""

    lease: Lease
    url: str
    note: Note
    record: PageRecord | None
    epoch: int  # of the session, when the lease was taken
    is_alone: bool = False  # suspected of killing workers

    @classmethod
    def of(cls, lease: Lease, epoch: int) -> Self:
        record = PageRecord.decode(lease.record) if lease.record else None
        return cls(lease, lease.task.url, Note.decode(lease.task.note), record, epoch)


class Exchange(NamedTuple):
    """A request that was sent, and its answer if there was one."""

    seconds: float
    status: int | None = None
    headers: Mapping[str, str] = {}
    size: int | None = None

    @classmethod
    def of(cls, response: Response, seconds: float) -> Self:
        return cls(seconds, response.status, response_headers(response), len(response.body))


@dataclass(slots=True)
class Trip:
    """One request of a visit: for its URL, or on an errand such as reading robots.txt."""

    visit: Visit
    is_errand: bool = False
    exchange: Exchange | None = None

    def meta(self) -> dict[str, Any]:
        return {_TRIP: self, "verbatim_url": True}


def trip_of(request: Request) -> Trip | None:
    return request.meta.get(_TRIP)


@dataclass(slots=True)
class Verdict:
    """How a visit ends."""

    outcome: Outcome
    detail: str | None = None
    fate: Fate = Fate.FINISHED
    note: Note | None = None  # replaces that of a URL that is not finished
    record: PageRecord | None = None
    row: PageItem | None = None  # for the corpus: a page or a tombstone
    page: PageItem | None = None  # what was read, stored or not
    is_barren: bool = False
    redirect: "Redirect | None" = None

    @classmethod
    def again(cls, detail: str) -> Self:
        return cls(Outcome.RETRIED, detail, Fate.REQUEUED)

    @classmethod
    def after_bug(cls, error: BaseException | None) -> Self:
        """A component has failed on a page. That costs the page, until the next run."""
        return cls(Outcome.FAILED, f"{type(error).__name__}: {error}", Fate.PARKED)


class Redirect(NamedTuple):
    target: str  # canonical
    address: str  # as the server spelt it
    is_temporary: bool = False


class Excluded(IgnoreRequest):
    """A URL is not to be requested, for now or for good."""

    def __init__(self, outcome: Outcome, detail: str | None = None) -> None:
        super().__init__(detail)
        self.outcome = outcome
        self.detail = detail


class NotOurTurn(IgnoreRequest):
    """The URL goes back to the frontier untouched."""
