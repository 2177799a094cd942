"""A report as titled tables, which the terminal and the HTML page both show."""

import shlex
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from crawler.frontier.contract import Status
from crawler.policy.freshness import Outlook
from crawler.reporting.census import Census
from crawler.reporting.report import Report
from indexlib.corpus.outages import OutageSummary
from indexlib.server.charts import duration

ROWS_SHOWN = 12

Row = tuple[str | int, ...]


class ReportTable(NamedTuple):
    """With no `header`, the rows are (label, value) pairs."""

    title: str
    rows: Sequence[Row]
    header: tuple[str, ...] = ()
    is_chart: bool = False
    note: str = ""
    command: str = ""  # to paste into a shell


def sections_of(report: Report) -> list[ReportTable]:
    sections = [
        _outages(report.outages),
        *_totals(report),
        *_distributions(report.census),
        _chart("Pages that gave no text", report.pages.unconverted),
        *_findings(report.census),
        *_frontier(report.frontier),
        *_freshness(report.freshness),
    ]
    return [section for section in sections if section.rows]


def _outages(outages: Sequence[OutageSummary]) -> ReportTable:
    rows = [(o.cause, f"{o.since:%Y-%m-%d %H:%M} UTC", o.urls) for o in outages]
    section = _worst("Outages", ("Cause", "Since", "URLs"), rows)
    note = f"{section.note} Their stored pages stay, until REMOVE_AFTER_OUTAGE_DAYS have passed."
    return section._replace(note=note.lstrip())


def _totals(report: Report) -> Iterator[ReportTable]:
    census, pages, accounts = report.census, report.pages, report.census.accounts
    rows: list[Row] = [
        ("Pages stored", pages.stored),
        ("Exact duplicates among them", pages.exact_duplicates),
        ("Not for the index (noindex, sitemaps, feeds)", pages.noindex),
        ("In the current index", pages.indexed),
        ("Merged there as duplicates, near ones too", pages.merged),
        ("Hosts", len(census.hosts)),
        ("Downloaded", f"{census.bytes / 1e6:,.1f} MB"),
    ]
    for label, moment in (("First fetch", census.first_fetch), ("Last fetch", census.last_fetch)):
        rows += [(label, f"{moment:%Y-%m-%d %H:%M} UTC")] if moment else []
    yield ReportTable("Crawl", rows)
    rows = [
        ("URLs taken", accounts.taken),
        ("+ robots.txt requests", accounts.robots_requests),
        ("+ retries", accounts.retries),
        ("- excluded without a request", accounts.excluded),
        ("= HTTP requests", accounts.http_requests),
    ]
    yield ReportTable("Accounts", rows)


def _distributions(census: Census) -> Iterator[ReportTable]:
    yield _chart("Outcomes", census.outcomes, most=len(census.outcomes))
    yield _chart("Status codes", census.status_codes)
    yield _chart("MIME types", census.mime_types)
    yield ReportTable("Sizes", [*census.sizes.items()], is_chart=True)
    yield _chart("Requests by host", census.hosts)


def _chart(title: str, counts: Mapping[str, int], most: int = ROWS_SHOWN) -> ReportTable:
    rows = sorted(counts.items(), key=lambda pair: -pair[1])
    if len(rows) > most + 1:
        rows[most:] = [(f"{len(rows) - most:,} others", sum(count for _, count in rows[most:]))]
    return ReportTable(title, rows, is_chart=True)


def _findings(census: Census) -> Iterator[ReportTable]:
    traps = _worst(
        "Suspected traps",
        ("Deny pattern", "Example", "URLs skipped"),
        [(deny, found.example, found.urls) for deny, found in census.traps.items()],
    )
    deny = "|".join(str(row[0]) for row in traps.rows)
    note = f"{traps.note} To keep out of these from the start, add to the crawl:".lstrip()
    yield traps._replace(note=note, command=f"-a deny={shlex.quote(deny)}")
    yield _worst(
        "Mirrors",
        ("Host", "Mirrors", "Pages repeated"),
        [(*hosts, found.urls) for hosts, found in census.mirrors.items()],
    )
    yield _worst(
        "Failures",
        ("Outcome", "Cause", "Example", "Times"),
        [(*why, found.example, found.urls) for why, found in census.failures.items()],
    )


def _worst(title: str, header: tuple[str, ...], rows: Sequence[Row]) -> ReportTable:
    """The rows with the highest counts, which are in the last column."""
    left_out = len(rows) - ROWS_SHOWN
    worst = sorted(rows, key=lambda row: -int(row[-1]))[:ROWS_SHOWN]
    return ReportTable(title, worst, header, note=f"--json has {left_out:,} more." * (left_out > 0))


def _frontier(status: Status) -> Iterator[ReportTable]:
    rows: list[Row] = [
        ("URLs seen", status.seen),
        ("Queued", status.queued),
        ("Leased", status.leased),
        ("Left for the next run", status.parked),
        ("Workers", len(status.workers)),
    ]
    yield ReportTable("Frontier", rows)
    rows = [(w.name, w.leases, w.finished, duration(w.silent_for)) for w in status.workers]
    yield ReportTable("Workers", rows, ("Worker", "Leases", "Finished", "Silent for"))
    rows = [
        (h.host, h.queued, h.connections, f"in {duration(h.ready_in)}" if h.ready_in else "now")
        for h in status.hosts
    ]
    yield ReportTable("Busiest hosts", rows, ("Host", "Queued", "Connections", "Ready"))


def _freshness(outlook: Outlook) -> Iterator[ReportTable]:
    rows: list[Row] = [("Pages followed", outlook.pages), ("Revisited", outlook.revisited)]
    if outlook.freshness is None:
        note = "Estimates need revisits: crawl with -a mode=refresh or -a mode=watch."
        yield ReportTable("Freshness", rows, note=note)
        return
    rows.append(("Expected to be current now", f"{outlook.freshness:.1%}"))
    times = {
        "Expected age now": outlook.age,
        "Half the pages change within": outlook.half_life,
        "Half the pages are gone within": outlook.median_lifespan,
    }
    rows += [(label, duration(seconds)) for label, seconds in times.items() if seconds is not None]
    note = "These are estimates, and rough until revisits span the time between changes."
    yield ReportTable("Freshness", rows, note=note)
    rows = [(bucket.label, bucket.pages) for bucket in outlook.change_intervals]
    yield ReportTable("Time between changes", rows, is_chart=True)
    rows = [(s.label, s.gone, s.alive) for s in outlook.lifespans if s.gone or s.alive]
    yield ReportTable("Page lifespans", rows, ("Lived", "Gone", "Still there"))
    rows = [
        (f"{b.budget:,.0f}{' (now)' * b.is_current}", f"{b.freshness:.1%}", duration(b.age))
        for b in outlook.budgets
    ]
    yield ReportTable("What another budget would buy", rows, ("Fetches a day", "Freshness", "Age"))
