"""Each source's pages, last success and problems, from the corpus and the fetch log."""

from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass, field
from datetime import datetime
from typing import Any, Literal, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from crawler.outcomes import Outcome
from indexlib.corpus.latest import OnDamage
from indexlib.corpus.outages import current_outages
from indexlib.corpus.reader import scan_fetches, warn_of_damage
from indexlib.sources.model import EVERYONE, IMPORTED, Config, Source
from indexlib.sources.ownership import SourceMap
from indexlib.storage import DataFolder
from indexlib.takedowns.visible import scan_corpus
from indexlib.terminal import counted

_PAGE_COLUMNS = ["url", "source", "depth", "noindex", "fetched_at"]
_GOOD = (Outcome.STORED, Outcome.DUPLICATE, Outcome.UNCHANGED, Outcome.NOINDEX, Outcome.READ)
_FAILED = (Outcome.FAILED, Outcome.POSTPONED, Outcome.SET_ASIDE)
_HARMLESS_TO_A_SEED = (*_GOOD, Outcome.TAKEN_DOWN, Outcome.DROPPED, Outcome.OUTAGE)
_MOST_FAILED_SEEDS = 5
_MOST_REDIRECTS = 20


@dataclass(frozen=True)
class Problem:
    kind: Literal["outage", "seed", "pages"]  # a failed login is an outage
    message: str
    url: str  # the seed, or one of the pages


@dataclass
class SourceStatus:
    name: str
    seeds: tuple[str, ...]  # none for imported rows
    readers: list[str]  # none if it is the operator's alone
    category: str | None = None
    pages: int = 0  # that can be results
    last_success: datetime | None = None  # of a fetch; for imported rows, the latest one's time
    problems: list[Problem] = field(default_factory=list)

    def to_json(self) -> dict[str, Any]:
        return asdict(self) | {"last_success": self.last_success and self.last_success.isoformat()}

    def note_success(self, moment: datetime) -> None:
        self.last_success = max(moment, self.last_success or moment)


class _Visit(NamedTuple):
    outcome: str
    detail: str | None
    redirect_to: str | None


def source_statuses(
    data: DataFolder, config: Config, on_damage: OnDamage = warn_of_damage
) -> list[SourceStatus]:
    """The file's sources in its order, and then those that only imported rows name.

    It reads a few columns of the whole corpus and fetch log, and works beside a running crawl.
    """
    statuses = _Statuses(config)
    for table in scan_corpus(data, _PAGE_COLUMNS, on_damage=on_damage):
        for row in zip(*(column.to_pylist() for column in table.columns), strict=True):
            statuses.add_page(*row)
    visits: dict[str, _Visit] = {}
    for url, moment, visit in _visits(data, on_damage):
        visits[url] = visit
        if moment and (status := statuses.of(url)):
            status.note_success(moment)
    for outage in current_outages(data, on_damage):
        if status := statuses.of(outage.example):
            message = f"outage since {outage.since:%Y-%m-%d %H:%M} UTC: {outage.cause}"
            status.problems.append(Problem("outage", message, outage.example))
    for source in config.sources:
        statuses.by_name[source.name].problems += _seed_problems(source.seeds, visits)
    _add_failed_pages(statuses, visits)
    return list(statuses.by_name.values())


class _Statuses:
    def __init__(self, config: Config) -> None:
        self.by_name = {source.name: _blank(source) for source in config.sources}
        self.map = SourceMap(config.sources)
        self._by_url: dict[str, SourceStatus] = {}

    def of(self, url: str) -> SourceStatus | None:
        if url in self._by_url:
            return self._by_url[url]
        owner = self.map.owner(url)
        return self.by_name[owner.source.name] if owner else None

    def add_page(
        self, url: str, name: str | None, depth: int | None, noindex: bool, fetched_at: datetime
    ) -> None:
        status: SourceStatus | None
        if depth is None:  # an imported row
            name = name or IMPORTED
            if name not in self.by_name:
                self.by_name[name] = _blank(Source(name=name))
            status = self.by_name[name]
        else:
            status = self.by_name.get(name or "") or self.of(url)
        if status:
            status.pages += not noindex
            status.note_success(fetched_at)
            if depth is not None:
                self._by_url[url] = status


def _blank(source: Source) -> SourceStatus:
    readers = [EVERYONE] if EVERYONE in source.groups else sorted(source.groups)
    return SourceStatus(source.name, source.seeds, readers, source.category)


def _visits(data: DataFolder, on_damage: OnDamage) -> Iterator[tuple[str, datetime | None, _Visit]]:
    """For each URL of each chunk: the time of its latest success there, and its latest visit."""
    columns = ["url", "fetched_at", "kind", "outcome", *_Visit._fields[1:]]
    is_visit = (pc.field("kind") == "page") & (pc.field("outcome") != Outcome.RETRIED.value)
    good = pa.array([outcome.value for outcome in _GOOD])
    with_nulls = pc.ScalarAggregateOptions(skip_nulls=False)
    lasts = [(name, "last", with_nulls) for name in _Visit._fields]
    for chunk in scan_fetches(data, columns, on_damage=on_damage):
        rows = chunk.filter(is_visit)
        times = pc.if_else(pc.is_in(rows["outcome"], good), rows["fetched_at"], None)
        groups = rows.append_column("success", times).group_by("url", use_threads=False)
        for row in groups.aggregate([("success", "max"), *lasts]).to_pylist():
            visit = _Visit(*(row[f"{name}_last"] for name in _Visit._fields))
            yield row["url"], row["success_max"], visit


def _seed_problems(seeds: Iterable[str], visits: dict[str, _Visit]) -> list[Problem]:
    problems = []
    for seed in seeds:
        url = seed
        for _ in range(_MOST_REDIRECTS):
            url = (visits[url].redirect_to if url in visits else None) or url
        visit = visits.get(url)
        if visit and visit.outcome not in _HARMLESS_TO_A_SEED:
            where = "" if url == seed else f"it leads to {url}, and "
            problems.append(Problem("seed", f"{seed} failed: {where}{_reason(visit)}", seed))
    if rest := problems[_MOST_FAILED_SEEDS:]:
        more = Problem("seed", f"{counted(len(rest), 'more seed')} failed", rest[0].url)
        return [*problems[:_MOST_FAILED_SEEDS], more]
    return problems


def _add_failed_pages(statuses: _Statuses, visits: dict[str, _Visit]) -> None:
    failed: dict[str, list[str]] = {}
    for url, visit in visits.items():
        is_wanted = visit.outcome in _FAILED and url not in statuses.map.seeds
        if is_wanted and not statuses.map.refusal(url) and (status := statuses.of(url)):
            failed.setdefault(status.name, []).append(url)
    for name, urls in failed.items():
        example = f"{urls[0]} ({_reason(visits[urls[0]])})"
        message = f"{counted(len(urls), 'page')} could not be fetched, such as {example}"
        statuses.by_name[name].problems.append(Problem("pages", message, urls[0]))


def _reason(visit: _Visit) -> str:
    return visit.detail or Outcome(visit.outcome).meaning.rstrip(".")
