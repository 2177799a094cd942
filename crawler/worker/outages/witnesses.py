"""A sample of each folder's good pages, to ask when another page's answer is in doubt."""

import math
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from crawler.frontier.records import Kind, PageRecord
from crawler.policy.gist import Gist
from indexlib.sources.scope import origin_of
from indexlib.urls import document_key

_INNER_PAGES = 12
_OTHER_PAGES = 2
_LEAST_SECONDS_BETWEEN_SCANS = 60.0
_MOST_TIME_FOR_SCANS = 0.01


class Witness(NamedTuple):
    url: str
    record: PageRecord


@dataclass(slots=True)
class _Sample:
    inner_pages: dict[str, PageRecord] = field(default_factory=dict)
    files: dict[str, PageRecord] = field(default_factory=dict)
    front_pages: dict[str, PageRecord] = field(default_factory=dict)
    redirects: dict[str, PageRecord] = field(default_factory=dict)

    def forget(self, url: str) -> None:
        for group in (self.inner_pages, self.files, self.front_pages, self.redirects):
            group.pop(url, None)

    def offer(self, url: str, record: PageRecord, *, by_hash: bool) -> None:
        """In a full sample, `by_hash` keeps the lowest hashes, which makes it a uniform one."""
        if record.kind != Kind.PAGE or record.content is None:
            return
        if record.is_page and not record.gist:
            return  # with no text, it looks the same behind a wall
        group, room = self.files if record.is_file else self.inner_pages, _INNER_PAGES
        if not record.is_page or not record.depth:
            group, room = self.front_pages if record.is_page else self.redirects, _OTHER_PAGES
        group[url] = record
        if len(group) > room:
            del group[max(group, key=document_key) if by_hash else url]


class Witnesses:
    """The samples are drawn from the frontier's records when first needed, and then kept up."""

    def __init__(
        self,
        records: Callable[[], Iterable[tuple[str, PageRecord]]],
        folder_of: Callable[[str], str],
    ) -> None:
        self._records = records
        self._folder_of = folder_of
        self._samples: dict[str, _Sample] = {}
        self._scan_at = -math.inf

    def draw_again(self) -> None:
        """Have the next `choose` draw new samples, since other pages count now."""
        self._scan_at = -math.inf

    def update(self, url: str, record: PageRecord) -> None:
        """Note a URL's new record."""
        if self._samples:
            for place in self._places(url):
                sample = self._samples.setdefault(place, _Sample())
                sample.forget(url)
                sample.offer(url, record, by_hash=False)

    def choose(
        self,
        url: str,
        record: PageRecord | None,
        may_ask: Callable[[Witness], bool],
        first: Witness | None,
    ) -> tuple[list[Witness], Witness | None]:
        """Inner pages and a front page of the URL's folder, or else of its origin.

        Copies of one page change together, so they count as one. A file such as a PDF is no
        witness for a page, since a wall often spares files.
        """
        if time.monotonic() >= self._scan_at:
            self._scan()
        gists = [Gist.decode(record.gist)] if record and record.gist else []

        def usable(group: dict[str, PageRecord]) -> Iterator[Witness]:
            for witness in map(Witness._make, group.items()):
                gist = Gist.decode(witness.record.gist) if witness.record.gist else None
                if witness.url != url and gist not in gists and may_ask(witness):
                    gists.extend([gist] if gist else [])
                    yield witness

        for place in self._places(url):
            sample = self._samples.get(place, _Sample())
            inner = [*usable(dict([first] if first else []) | sample.inner_pages)]
            if not inner and record and record.is_file:
                inner = [*usable(sample.files)]
            front = next(usable(sample.front_pages), None)
            if inner or front:
                return inner, front
        # A site that has moved has only redirects left.
        moved = self._samples.get(self._folder_of(url), _Sample()).redirects
        return [], next((each for each in usable(moved) if each.record.depth), None)

    def _places(self, url: str) -> Iterable[str]:
        return dict.fromkeys([self._folder_of(url), f"{origin_of(url)}/"])

    def _scan(self) -> None:
        started = time.monotonic()
        samples: dict[str, _Sample] = {}
        for url, record in self._records():
            for place in self._places(url):
                samples.setdefault(place, _Sample()).offer(url, record, by_hash=True)
        self._samples, now = samples, time.monotonic()
        self._scan_at = now + max(
            _LEAST_SECONDS_BETWEEN_SCANS, (now - started) / _MOST_TIME_FOR_SCANS
        )
