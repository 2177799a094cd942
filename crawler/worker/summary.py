"""What a crawl says when it ends."""

import shlex
from collections.abc import Iterator

from crawler.outcomes import Outcome
from crawler.policy.freshness import DAY
from crawler.worker.crawl import Crawl
from crawler.worker.tally import ANSWERED, STORED, Tally
from indexlib.cli.reporting import data_option
from indexlib.errors import FreshdexError
from indexlib.terminal import counted

_MOST_EXAMPLES = 5
_FEW_PAGES = 3

_COUNTED = {
    Outcome.UNCHANGED: "unchanged",
    Outcome.DUPLICATE: "with duplicate content",
    Outcome.NOINDEX: "marked noindex",
    Outcome.REDIRECTED: "redirected",
    Outcome.NOT_FOUND: "not found",
    Outcome.SOFT_404: "soft 404",
    Outcome.OUTAGE: "met an outage",
    Outcome.FORBIDDEN: "forbidden by robots.txt",
    Outcome.OUT_OF_SCOPE: "out of scope",
    Outcome.DROPPED: "dropped",
}
_WITH_EXAMPLE = {
    Outcome.FAILED: "failed, and left for the next run",
    Outcome.POSTPONED: "left for the next run",
    Outcome.REFUSED: "refused",
    Outcome.TOO_LARGE: "too large",
    Outcome.PRIVATE: "at private addresses (PRIVATE_HOSTS allows them)",
    Outcome.LIMIT: "past a limit",
    Outcome.SET_ASIDE: "set aside",
}


def seeds_error(crawl: Crawl) -> FreshdexError | None:
    """The error to end with, if every seed of the run has failed."""
    if not crawl.seeds_of_run or not crawl.seeds_of_run <= crawl.tally.failed_seeds.keys():
        return None
    lines = [
        "The seed could not be crawled." if len(crawl.seeds_of_run) == 1 else "Every seed failed.",
        *_failed_seeds(crawl.tally),
        "Check the address, and that the site is up and allows crawlers. "
        "Then run the same command again.",
    ]
    return FreshdexError("\n".join(lines))


def outage_error(crawl: Crawl) -> FreshdexError | None:
    """The error to end with, if the crawl has finished while a site was having an outage."""
    if crawl.end_reason != "finished" or not crawl.outages.current:
        return None
    return FreshdexError(
        "An outage kept pages from being checked. Run the crawl again once the site is well."
    )


def summary(crawl: Crawl, *, with_next_step: bool) -> str:
    tally = crawl.tally
    lines = [_headline(crawl), *_counts(tally), *_warnings(tally), *_outages(crawl)]
    if tally.failed_seeds:
        lines += ["These seeds failed:", *_failed_seeds(tally)]
    if with_next_step:
        lines += _next_steps(crawl)
    return "\n".join(lines)


def _headline(crawl: Crawl) -> str:
    tally = crawl.tally
    if (
        crawl.end_reason == "finished"
        and crawl.run.mode == "discover"
        and not tally.total((*ANSWERED, Outcome.OUTAGE))
    ):
        return "Nothing new was fetched. To look for changes, add -a mode=refresh."
    ending = "finished" if crawl.end_reason == "finished" else f"stopped ({crawl.end_reason})"
    return (
        f"Crawl {ending} after {_duration(tally.seconds)}: "
        f"{counted(tally.total(STORED), 'page')} stored, {counted(tally.requests, 'request')}."
    )


def _counts(tally: Tally) -> Iterator[str]:
    counts = {label: tally.outcomes[outcome] for outcome, label in _COUNTED.items()}
    counts |= {"removed": tally.removed, "could not be converted": tally.unconverted}
    if shown := [f"{count:,} {label}" for label, count in counts.items() if count]:
        yield "  " + ", ".join(shown)
    for outcome, label in _WITH_EXAMPLE.items():
        if count := tally.outcomes[outcome]:
            url, detail = tally.examples[outcome]
            yield f"  {count:,} {label}, such as {url[:200]} ({detail})"


def _warnings(tally: Tally) -> Iterator[str]:
    for (outcome, detail), count in tally.details.most_common(_MOST_EXAMPLES):
        if outcome is Outcome.TRAP:
            yield f"Suspected trap, {counted(count, 'URL')} skipped: -a deny={shlex.quote(detail)}"
        else:
            yield f"Mirror: {counted(count, 'page')} repeated on {detail}"
    if tally.need_javascript:
        yield (
            f"Warning: {tally.need_javascript:,} of {counted(tally.total(STORED), 'page')} had no "
            "text until JavaScript runs, which this crawler does not do. Crawl a server-rendered "
            "or exported copy of the site instead."
        )
    if tally.beside_the_scope and 0 < tally.total(STORED) <= _FEW_PAGES:
        yield (
            f"{counted(tally.beside_the_scope, 'link')} on the same host lay outside the scope. "
            "To crawl the whole host, add -a scope=host."
        )


def _outages(crawl: Crawl) -> Iterator[str]:
    outages = list(crawl.outages.current.values())
    for outage in outages[:_MOST_EXAMPLES]:
        yield f"Outage: {outage.cause}."
        if outage.kept_pages:
            yield (
                f"  {counted(outage.kept_pages, 'stored page')} kept, until it has lasted "
                f"{crawl.options.longest_outage / DAY:g} days (REMOVE_AFTER_OUTAGE_DAYS)."
            )
    if (more := len(outages) - _MOST_EXAMPLES) > 0:
        yield f"And {counted(more, 'more outage')}; freshdex report lists them."


def _failed_seeds(tally: Tally) -> Iterator[str]:
    for seed, reason in list(tally.failed_seeds.items())[:_MOST_EXAMPLES]:
        yield f"  {seed}: {reason}"
    if (more := len(tally.failed_seeds) - _MOST_EXAMPLES) > 0:
        yield f"  and {more:,} more; freshdex why URL explains each"


def _next_steps(crawl: Crawl) -> Iterator[str]:
    where = data_option(crawl.options.data)
    if crawl.end_reason != "finished" and crawl.tally.queued and not crawl.is_walk:
        yield f"Still queued: {crawl.tally.queued:,}. Run the same command to resume."
    yield f"Next: freshdex build{where}    (details: freshdex report{where})"


def _duration(seconds: float) -> str:
    minutes = round(seconds / 60)
    if seconds < 120:
        return f"{seconds:.1f} s"
    return f"{minutes} min" if minutes < 120 else f"{minutes // 60} h {minutes % 60} min"
