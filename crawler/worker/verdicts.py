"""The verdicts for a URL that gave no page: when to try again, and when to remove what we had."""

import time

from crawler.frontier.contract import Fate
from crawler.options import Options
from crawler.outcomes import Outcome
from crawler.policy.freshness import History
from crawler.records import Kind, PageRecord
from crawler.worker.visit import Verdict, Visit
from pipelines.items import PageItem


def retry(visit: Visit, detail: str, options: Options) -> Verdict:
    """After an answer, or the lack of one, that may be different in a moment."""
    if visit.note.attempt < options.retries and visit.note.kind != Kind.PROBE:
        note = visit.note._replace(attempt=visit.note.attempt + 1)
        return Verdict(Outcome.RETRIED, detail, Fate.REQUEUED, note)
    return outage(visit, Outcome.FAILED, detail, options)


def outage(visit: Visit, outcome: Outcome, detail: str | None, options: Options) -> Verdict:
    """A known page outlives an outage, for a stated time. A new URL waits for the next run."""
    record, now = visit.record, time.time()
    if record is None:
        is_worth_keeping = visit.note.kind != Kind.PROBE
        return Verdict(outcome, detail, Fate.PARKED if is_worth_keeping else Fate.FINISHED)
    history = record.history.failed(now)
    if record.is_page and history.failing_for(now) > options.longest_outage:
        return gone(visit, outcome, f"{detail}; removed after REMOVE_AFTER_OUTAGE_DAYS")
    return Verdict(outcome, detail, record=record._replace(history=history))


def behind_wall(visit: Visit, cause: str, wall: int, options: Options) -> Verdict:
    """The URL's site has an outage, and showed the wall with this key."""
    verdict = outage(visit, Outcome.OUTAGE, cause, options)
    verdict.record = verdict.record and verdict.record._replace(wall=wall)
    return verdict


def sign_in_page(visit: Visit, detail: str, wall: int) -> Verdict:
    """It is no result. One that a seed led to lies outside the scope, and is forgotten."""
    if visit.note.seed and visit.record is None:
        return Verdict(Outcome.REFUSED, detail)
    verdict = gone(visit, Outcome.REFUSED, detail)
    verdict.record = verdict.record and verdict.record._replace(wall=wall)
    return verdict


def refusal(visit: Visit, outcome: Outcome, detail: str, options: Options) -> Verdict:
    """An answer such as 400. It won't change by itself, but doesn't say that the page is gone."""
    if visit.record is None:
        return gone(visit, outcome, detail)
    return outage(visit, outcome, detail, options)


def gone(visit: Visit, outcome: Outcome, detail: str | None = None) -> Verdict:
    """The URL has no page. Revisits still look at it now and then, in case it comes back."""
    record, note, now = visit.record, visit.note, time.time()
    if record is None and (note.seed or note.kind == Kind.PROBE):
        return Verdict(outcome, detail, Fate.PARKED if note.seed else Fate.FINISHED)
    history = record.history if record else History.first(now)
    verdict = Verdict(outcome, detail)
    verdict.record = PageRecord(history.gone(now), note.depth, note.category, note.kind)
    if record and record.kind == Kind.PAGE and record.content is not None:
        verdict.row = tombstone(visit)
    return verdict


def exclusion(visit: Visit, outcome: Outcome, detail: str | None, options: Options) -> Verdict:
    """No request was sent. A new URL is parked, since the reason may not last."""
    record = visit.record
    if record is None:
        is_final = outcome is Outcome.SET_ASIDE or visit.note.kind == Kind.PROBE
        return Verdict(outcome, detail, Fate.FINISHED if is_final else Fate.PARKED)
    if outcome is Outcome.FORBIDDEN:
        return gone(visit, outcome, detail)
    if outcome is Outcome.POSTPONED:
        return outage(visit, outcome, detail, options)
    return Verdict(
        outcome, detail, record=record._replace(history=record.history.failed(time.time()))
    )


def tombstone(visit: Visit, redirect_to: str | None = None) -> PageItem:
    note = visit.note
    return PageItem(
        url=visit.url,
        deleted=True,
        redirect_to=redirect_to,
        depth=note.depth,
        category=note.category,
    )
