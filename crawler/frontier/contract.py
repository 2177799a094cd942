"""What every frontier promises. The back ends keep state; all policy lives in the worker.

A URL's life:

    add -> queued -> leased and holding a connection -> leased and released -> finished
             ^  ^              |                                |
             |  '--- requeued, or its worker lapsed ------------|
             '---- wake() ---- parked <-------------------------'

Each host (`indexlib.urls.site_of`) has a queue, a clock and a number of connections, one at first.
A host is ready when it has a queued URL and a free connection, and its clock has come. Ready hosts
take turns, the one that has waited longest first. A host's clock restarts only when a connection is
released, so a worker that is slow to send can't bring two requests together.

A finished URL is remembered by its hash and its record alone. Its history is in the fetch log.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field
from enum import Enum, StrEnum
from pathlib import Path
from typing import NamedTuple, Self

from indexlib.errors import FreshdexError

LAST_PRIORITY = 1023

# An entry of Table.CRAWL. A frontier sets it when it has lost its URLs and kept its tables.
NEEDS_REBUILD = "needs-rebuild"


class FrontierAwayError(FreshdexError):
    """The frontier can't be reached just now. The call may or may not have taken effect."""


class Task(NamedTuple):
    """A URL to fetch."""

    url: str
    priority: int = 0  # 0 to LAST_PRIORITY; a host gives its lowest first, then its oldest
    note: str = ""  # the worker's own: one short line, handed back as it is


class Lease(NamedTuple):
    """A task that one worker has taken, with a connection to its host."""

    token: int  # names this taking of it
    task: Task
    deaths: int  # workers that lapsed while holding a connection for it; kept when it is requeued
    pace: bytes  # as the host's last release left it; empty at first
    record: bytes  # as the URL's last finish left it; empty at first


class Release(NamedTuple):
    """Frees a lease's connection. The lease itself stays with the worker."""

    lease: Lease
    wait: float = 0.0  # the host's clock becomes at least now + wait, even for a lapsed lease
    connections: int | None = None  # how many the host may have from now on; None: as before
    delay: float | None = None  # the wait to apply if a connection's worker lapses; None: as before
    pace: bytes | None = None  # None: as before


class Fate(Enum):
    FINISHED = "finished"
    REQUEUED = "requeued"  # behind the tasks of its priority
    PARKED = "parked"  # until wake(); it does not count as queued


class Settlement(NamedTuple):
    """Ends a lease, and frees its connection if that is still held. Ignored for a lapsed lease."""

    lease: Lease
    fate: Fate = Fate.FINISHED
    task: Task | None = None  # a new priority and note for a task that is not finished
    record: bytes | None = None  # replaces the URL's record; None: as before


class Table(StrEnum):
    """Maps from text to bytes that all workers share."""

    CRAWL = "crawl"  # where seeds lead, and the state of the run
    SOURCES = "sources"  # the crawl's copy of its sources
    SEEDS = "seeds"  # URL -> category; only format 1 wrote it
    ROBOTS = "robots"  # origin -> its robots.txt
    SITES = "sites"  # what was learnt of an origin: its soft 404s, what it mirrors
    HINTS = "hints"  # URL -> when a sitemap or a feed says it was modified


class Count(NamedTuple):
    """Adds to a shared counter, which starts at 0. One that returns to 0 needn't be stored."""

    name: str
    add: int = 0
    reset: bool = False  # set it to 0 first


@dataclass(slots=True)
class Step:
    """All that a worker has to tell and to ask, applied atomically in the order of the fields.

    Every step renews all of the worker's leases, and first returns those of lapsed workers to
    the front of their priority. After FrontierAwayError the step is sent again, so a repeated
    release or settlement must do no harm. A counter may then count twice.
    """

    worker: str
    # After an outage: the tokens that the worker knows of. Its other leases return, blameless.
    holding: Collection[int] | None = None
    puts: list[tuple[Table, str, bytes | None]] = field(default_factory=list)  # None deletes
    # (URL, record): marked as seen and finished, unless seen already. For rebuilding a frontier.
    known: list[tuple[str, bytes]] = field(default_factory=list)
    records: list[tuple[str, bytes]] = field(default_factory=list)  # these replace the URLs' own
    adds: list[Task] = field(default_factory=list)  # queued unless the URL was ever seen
    releases: list[Release] = field(default_factory=list)
    settlements: list[Settlement] = field(default_factory=list)
    # URLs that have a record: queued again, unless they are queued, leased or parked.
    revisits: list[Task] = field(default_factory=list)
    # (content fingerprint, owner): forgotten, if that is its owner.
    disclaims: list[tuple[int, int]] = field(default_factory=list)
    # (content fingerprint, owner), both unsigned 64-bit: the first owner named keeps it.
    claims: list[tuple[int, int]] = field(default_factory=list)
    counts: list[Count] = field(default_factory=list)
    gets: list[tuple[Table, str]] = field(default_factory=list)
    lookups: list[str] = field(default_factory=list)  # has this URL been seen?
    take: int = 0  # at most this many new leases


@dataclass(slots=True)
class Reply:
    """The answers to a step, each list in the order asked."""

    leases: list[Lease] = field(default_factory=list)
    owners: list[int] = field(default_factory=list)
    counts: list[int] = field(default_factory=list)
    values: list[bytes | None] = field(default_factory=list)
    seen: list[bool] = field(default_factory=list)
    seeds: list[str] = field(default_factory=list)  # pushed from outside; given to one worker
    queued: int = 0  # of the whole crawl, after this step
    leased: int = 0
    # Seconds until the clock of the next host with a queued URL and a free connection.
    next_in: float | None = None


class WorkerStatus(NamedTuple):
    name: str
    leases: int
    finished: int
    silent_for: float  # seconds since its last step


class HostStatus(NamedTuple):
    host: str
    queued: int
    connections: int  # in use
    ready_in: float  # seconds; 0 if its clock has come


class Status(NamedTuple):
    seen: int
    queued: int
    leased: int
    parked: int
    workers: list[WorkerStatus]  # those that have neither left nor lapsed
    hosts: list[HostStatus]  # those with the longest queues, longest first


class FrontierOptions(NamedTuple):
    data: Path
    lease_seconds: float = 60.0  # a worker that takes no step for this long has lapsed
    name: str = "web"  # tells crawls in one server apart
    read_only: bool = False  # for reports: works beside a running crawl, and creates nothing


class Frontier(ABC):
    """The URLs of one crawl, and what its workers share.

    Any method may raise FrontierAwayError, after a few seconds at most; other FreshdexErrors end
    the crawl. One thread calls at a time.
    """

    @classmethod
    @abstractmethod
    def open(cls, options: FrontierOptions, settings: dict[str, object]) -> Self:
        """Connect. `settings` are the crawl's, for a back end that has some of its own."""

    @abstractmethod
    def now(self) -> float:
        """Seconds on the crawl's clock, which all workers and runs share. Never raises.

        It starts at the system's time, and does not follow when that is set back or forward. So it
        serves for waits and expiry, and is not to be compared with a date.
        """

    @abstractmethod
    def step(self, step: Step) -> Reply: ...

    @abstractmethod
    def leave(self, worker: str) -> None:
        """Forget a worker. Any leases it still has return, blameless."""

    @abstractmethod
    def wake(self) -> int:
        """Queue every parked task again, and say how many there were."""

    @abstractmethod
    def rerank(self, priorities: Callable[[Sequence[Task]], Sequence[int]]) -> Iterator[int]:
        """Give queued tasks new priorities. Yields after each batch how many it moved.

        Steps may be taken between batches. A task that is queued meanwhile may be left out.
        """

    @abstractmethod
    def records(self) -> Iterator[tuple[str, bytes]]:
        """Each URL that has a record, with it, in any order. Steps may be taken meanwhile."""

    @abstractmethod
    def table(self, table: Table) -> dict[str, bytes]: ...

    def entries(self, table: Table) -> Iterator[tuple[str, bytes]]:
        """For a table that may be large. Steps may be taken meanwhile, and an entry may repeat."""
        return iter(self.table(table).items())

    @abstractmethod
    def has_seen(self, url: str) -> bool: ...

    @abstractmethod
    def status(self, hosts: int = 10) -> Status: ...

    @abstractmethod
    def close(self) -> None: ...
