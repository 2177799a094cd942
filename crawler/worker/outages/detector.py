"""Finds out, by asking witnesses, which seeds' folders are having an outage, and when it ends."""

import asyncio
import logging
import time
from collections import deque
from collections.abc import Callable, Container
from dataclasses import dataclass, field, replace
from functools import partial

from cachetools import LRUCache

from crawler.frontier.contract import Task
from crawler.frontier.records import PageRecord
from crawler.policy.polls import Poll
from crawler.policy.walls import Reading, Symptom
from crawler.worker.outages.asker import WitnessAsker
from crawler.worker.outages.witnesses import Witness, Witnesses
from crawler.worker.visit import Visit
from pipelines.items import PageItem

logger = logging.getLogger(__name__)

_WITNESSES_OF_A_FAILURE = 2  # each may take a whole timeout
_LINKS_TO_TRY = 3
_REMEMBERED_ANSWERS = 8
_REMEMBERED_FOLDERS = 10_000
_MOST_HELD_URLS = 100_000
_SECONDS_BETWEEN_EXTRA_POLLS = 60.0


class DetourError(Exception):
    """The redirect in doubt was no wall: the URL should answer if it is asked again."""


@dataclass(slots=True)
class Outage:
    folder: str
    source: str | None  # its name
    walls: deque[Reading]
    # Some pages are spared, as by a login. So only a page that was behind the wall can end it.
    is_partial: bool
    walled: set[str]
    held: dict[str, Task] = field(default_factory=dict)  # revisits, for when it ends
    kept_pages: int = 0
    began_at: float = field(default_factory=time.monotonic)

    @property
    def cause(self) -> str:
        source = f" (source {self.source})" if self.source else ""
        return f"pages under {self.folder} answer with {self.walls[0].describe()}{source}"


@dataclass(slots=True)
class _Folder:
    """What the polls of one folder have found."""

    lock: asyncio.Lock = field(default_factory=asyncio.Lock)
    healthy: Witness | None = None  # asked first
    healthy_at: float = float("-inf")  # when its request was about to be sent
    # Answers that were believed, and whether a majority of witnesses was asked.
    believed: deque[tuple[Reading, bool]] = field(
        default_factory=lambda: deque(maxlen=_REMEMBERED_ANSWERS)
    )
    front_page_due_at: float = float("-inf")
    had_outage: bool = False


class Outages:
    def __init__(
        self,
        witnesses: Witnesses,
        asker: WitnessAsker,
        folder_of: Callable[[str], str],
        revisit: Callable[[Task], None],
        longest: float,
    ) -> None:
        self._witnesses = witnesses
        self._asker = asker
        self._folder_of = folder_of
        self._revisit = revisit
        self._longest = longest
        self._folders: LRUCache[str, _Folder] = LRUCache(_REMEMBERED_FOLDERS)
        self.current: dict[str, Outage] = {}

    async def check(
        self, visit: Visit, reading: Reading, page: PageItem | None = None, *, can_ask: bool = True
    ) -> Outage | None:
        """The outage that explains an answer, or None if the answer is to be believed."""
        if not self._is_in_doubt(visit.record, reading):
            return None
        if page and not visit.meta.depth:
            reading = replace(reading, links=self._asker.links_of(visit, page))
        answered_at, name = time.monotonic(), self._folder_of(visit.url)
        folder = self._folder(name)
        async with folder.lock:
            outage = self.current.get(name)
            is_recent = outage is not None and answered_at - outage.began_at <= self._longest
            if not (outage and is_recent and any(map(reading.is_like, outage.walls))):
                if not can_ask:
                    outage = self._declare(visit, name, folder, Poll(reading))
                elif self._needs_poll(visit, reading, folder, answered_at):
                    outage = await self._poll(visit, reading, name, folder)
                else:
                    outage = None
        if outage is not None:
            self._hold(visit, outage)
        return outage

    def keep_only(self, sources: Container[str]) -> None:
        """Forget the outages of sources that have been dropped."""
        for name in [name for name, each in self.current.items() if each.source not in sources]:
            del self.current[name]

    def note(self, visit: Visit, record: PageRecord) -> None:
        """Note the record that a believed answer gave. A page that is well can end an outage."""
        self._witnesses.update(visit.url, record)
        if not (self.current and record.is_page and record.history.failing_time < 0):
            return
        name = self._folder_of(visit.url)
        if outage := self.current.get(name):
            was_walled = visit.url in outage.walled or (
                visit.record is not None and visit.record.history.failing_time >= 0
            )
            is_telling = bool(record.depth and record.gist) and not (
                record.is_file or outage.is_partial
            )
            if is_telling or (was_walled and visit.record and visit.record.is_page):
                self._folder(name).healthy = Witness(visit.url, record)
                self._end(outage)

    def _is_in_doubt(self, record: PageRecord | None, reading: Reading) -> bool:
        if reading.symptom is Symptom.NONE:
            return False
        if record is None:
            return self._doubts_new_url(reading)
        shows_something = reading.symptom in (Symptom.PAGE, Symptom.REDIRECT, Symptom.EMPTY)
        return record.content is not None or shows_something

    def _doubts_new_url(self, reading: Reading) -> bool:
        """The page's words are read last, since that costs the most."""
        name = self._folder_of(reading.url) if self._folders else ""
        folder = self._folders.get(name)
        if name in self.current or (folder and folder.lock.locked()):
            return True
        if folder and time.monotonic() - folder.healthy_at <= _SECONDS_BETWEEN_EXTRA_POLLS:
            return False
        return reading.reads_like_a_wall

    def _needs_poll(
        self, visit: Visit, reading: Reading, folder: _Folder, answered_at: float
    ) -> bool:
        if visit.record is None:
            since = answered_at - folder.healthy_at
            return reading.reads_like_a_wall and since > _SECONDS_BETWEEN_EXTRA_POLLS
        # A witness that was asked after this answer came speaks for this answer too.
        return folder.healthy_at < answered_at or self._new_poll(reading, folder).needs_majority

    def _new_poll(self, reading: Reading, folder: _Folder) -> Poll:
        earlier = [by_majority for each, by_majority in folder.believed if reading.is_like(each)]
        return Poll(reading, is_repeated=bool(earlier), was_confirmed=any(earlier))

    async def _poll(
        self, visit: Visit, reading: Reading, name: str, folder: _Folder
    ) -> Outage | None:
        may_ask, started = partial(self._asker.may_ask, visit), time.monotonic()
        inner, front = self._witnesses.choose(visit.url, visit.record, may_ask, folder.healthy)
        if reading.symptom is Symptom.FAILING:
            inner = inner[:_WITNESSES_OF_A_FAILURE]
        poll = self._new_poll(reading, folder)
        if visit.record and visit.record.is_page and not visit.record.depth:
            poll.front_page, front = reading, front if not inner else None
        if inner or front:
            is_outage = await self._ask_witnesses(visit, poll, inner, front, folder)
        else:
            is_outage = _is_wall_without_witness(visit.record, reading)
        if is_outage:
            await self._rule_out_detour(visit, reading)
            return self._declare(visit, name, folder, poll)
        healthy = {each.url for each in poll.healthy()}
        folder.healthy = next((each for each in inner if each.url in healthy), None)
        folder.healthy_at = started if inner or front else folder.healthy_at
        folder.believed.append((reading, poll.needs_majority or poll.was_confirmed))
        return None

    async def _ask_witnesses(
        self, visit: Visit, poll: Poll, inner: list[Witness], front: Witness | None, folder: _Folder
    ) -> bool:
        """Whether it is an outage. The front page is asked once more than one page has failed."""
        for witness in inner:
            failures = len(poll.witnesses) + sum(
                poll.suspect.is_like(each) for each, _ in folder.believed
            )
            is_due = bool(poll.witnesses) or time.monotonic() > folder.front_page_due_at
            if front and failures >= 2 and is_due:
                poll.front_page, front = await self._asker.ask_front_page(visit, front), None
                folder.front_page_due_at = time.monotonic() + _SECONDS_BETWEEN_EXTRA_POLLS
            poll.witnesses.append(await self._asker.ask(visit, witness))
            if (is_outage := poll.early_result()) is not None:
                return is_outage
        if front:
            poll.front_page = await self._asker.ask_front_page(visit, front)
        links = poll.links_to_try()[:_LINKS_TO_TRY]
        return poll.result([await self._asker.ask_link(visit, url) for url in links])

    async def _rule_out_detour(self, visit: Visit, reading: Reading) -> None:
        may_be_detour = reading.symptom is Symptom.REDIRECT and not visit.meta.attempt
        if may_be_detour and await self._asker.leads_back(visit, reading.target):
            raise DetourError

    def _declare(self, visit: Visit, name: str, folder: _Folder, poll: Poll) -> Outage:
        healthy = poll.healthy(is_complete=True)
        outage = self.current.get(name)
        if outage is None:
            walls: deque[Reading] = deque(maxlen=_REMEMBERED_ANSWERS)
            is_partial = poll.needs_majority or folder.had_outage
            source = visit.source.name if visit.source else None
            outage = self.current[name] = Outage(name, source, walls, is_partial, set())
        outage.walls.append(poll.suspect)
        outage.walled.update(each.url for each in poll.witnesses if each not in healthy)
        folder.believed.clear()
        logger.info("Outage: %s", outage.cause)
        return outage

    def _hold(self, visit: Visit, outage: Outage) -> None:
        record = visit.record
        if record is not None and visit.url not in outage.held:
            outage.kept_pages += (
                record.is_page and record.history.failing_for(time.time()) <= self._longest
            )
            if len(outage.held) < _MOST_HELD_URLS:
                outage.held[visit.url] = record.revisit(visit.url)
                outage.walled.add(visit.url)

    def _end(self, outage: Outage) -> None:
        """What was held is looked at again, once, so that real changes don't wait for a run."""
        folder = self._folder(outage.folder)
        del self.current[outage.folder]
        logger.info("The outage of %s has ended.", outage.folder)
        if not folder.had_outage:
            for task in outage.held.values():
                self._revisit(task)
        folder.had_outage = True

    def _folder(self, name: str) -> _Folder:
        return self._folders.setdefault(name, _Folder())


def _is_wall_without_witness(record: PageRecord | None, reading: Reading) -> bool:
    """For a site of one page, or one whose other pages a long outage has removed."""
    if record is None:
        return False
    is_wall = not reading.could_be_real
    if reading.symptom is Symptom.PAGE:
        is_wall = reading.is_notice or reading.is_sign_in_form or reading.says_not_found
    return reading.has_key(record.wall) or (record.content is not None and is_wall)
