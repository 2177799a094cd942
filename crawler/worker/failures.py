"""The results for a URL that gave no page: when to try again, and when to remove the stored one."""

import time

from crawler.config.options import Options
from crawler.frontier.contract import Fate
from crawler.frontier.records import Kind, PageRecord
from crawler.outcomes import Outcome
from crawler.policy.freshness import History
from crawler.worker.visit import Visit, VisitResult


def retry(visit: Visit, detail: str, options: Options) -> VisitResult:
    """Try again within seconds, or count it as a failure if the tries are used up."""
    if visit.meta.attempt < options.retries and visit.meta.kind != Kind.PROBE:
        return visit.retry(detail)
    return failure(visit, Outcome.FAILED, detail, options)


def failure(visit: Visit, outcome: Outcome, detail: str | None, options: Options) -> VisitResult:
    """Keep a stored page, until it has failed for too long. Park a new URL for the next run."""
    record, now = visit.record, time.time()
    if record is None:
        is_worth_keeping = visit.meta.kind != Kind.PROBE
        return VisitResult(outcome, detail, Fate.PARKED if is_worth_keeping else Fate.FINISHED)
    history = record.history.failed(now)
    if record.is_page and history.failing_for(now) > options.longest_outage:
        return gone(visit, outcome, f"{detail}; removed after REMOVE_AFTER_OUTAGE_DAYS")
    return VisitResult(outcome, detail, record=record._replace(history=history))


def behind_wall(visit: Visit, cause: str, wall: int, options: Options) -> VisitResult:
    """The URL's site has an outage, and showed the wall with this key."""
    result = failure(visit, Outcome.OUTAGE, cause, options)
    if visit.record and visit.record.wall and not visit.record.is_page:
        wall = visit.record.wall  # it was taken while the page's own title was still known
    result.record = result.record and result.record._replace(wall=wall)
    return result


def stand_in(visit: Visit, outcome: Outcome, detail: str | None, wall: int) -> VisitResult:
    """For a login form or an error page. One that a seed led to is out of scope, and forgotten."""
    if visit.meta.seed and visit.record is None:
        return VisitResult(outcome, detail)
    result = gone(visit, outcome, detail)
    result.record = result.record and result.record._replace(wall=wall)
    return result


def refusal(visit: Visit, outcome: Outcome, detail: str, options: Options) -> VisitResult:
    """For an answer such as 400: a retry won't help, but the page may still exist."""
    if visit.record is None:
        return gone(visit, outcome, detail)
    return failure(visit, outcome, detail, options)


def gone(visit: Visit, outcome: Outcome, detail: str | None = None) -> VisitResult:
    """Remove the URL's page, if it had one. Revisits still look for it, in case it comes back."""
    record, meta, now = visit.record, visit.meta, time.time()
    if record is None and (meta.seed or meta.kind == Kind.PROBE):
        return VisitResult(outcome, detail, Fate.PARKED if meta.seed else Fate.FINISHED)
    history = record.history if record else History.first(now)
    result = VisitResult(outcome, detail)
    result.record = PageRecord(history.gone(now), meta.depth, meta.found_by, meta.kind)
    if record and record.kind == Kind.PAGE and record.content is not None:
        result.tombstone = visit.tombstone()
    return result


def dropped(visit: Visit, detail: str | None) -> VisitResult:
    """A component dropped it on purpose. A stored page stays, and revisits try the URL again."""
    if visit.record is None:
        return gone(visit, Outcome.DROPPED, detail)
    history = visit.record.history._replace(tried_at=time.time())
    return VisitResult(Outcome.DROPPED, detail, record=visit.record._replace(history=history))


def skipped(visit: Visit, outcome: Outcome, detail: str | None, options: Options) -> VisitResult:
    """No request was sent. A new URL is parked, since the reason may not last."""
    record = visit.record
    if record is None:
        is_final = outcome is Outcome.SET_ASIDE or visit.meta.kind == Kind.PROBE
        return VisitResult(outcome, detail, Fate.FINISHED if is_final else Fate.PARKED)
    if outcome is Outcome.OUT_OF_SCOPE:
        return VisitResult(outcome, detail)  # the rule may be undone, so nothing counts against it
    if outcome is Outcome.FORBIDDEN:
        return gone(visit, outcome, detail)
    if outcome is Outcome.POSTPONED:
        return failure(visit, outcome, detail, options)
    return VisitResult(
        outcome, detail, record=record._replace(history=record.history.failed(time.time()))
    )
