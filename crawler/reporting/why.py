"""Why one URL is, or is not, in the index: from the index, the corpus, the log and the frontier."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow.compute as pc

from crawler.config.options import Options
from crawler.frontier.contract import Frontier
from crawler.frontier.definition import load_definition
from crawler.frontier.records import Kind
from crawler.outcomes import Outcome
from indexlib import open_index
from indexlib.corpus.latest import OnDamage
from indexlib.corpus.reader import latest_record, scan_fetches
from indexlib.errors import NoIndexError
from indexlib.indexing.graph.ranks import load_ranks
from indexlib.maintenance.removal import how_hidden, spellings
from indexlib.takedowns.following import current_takedowns
from indexlib.takedowns.visible import scan_corpus
from indexlib.urls import typed_url

Row = dict[str, Any]

_FETCH_COLUMNS = ["url", "fetched_at", "outcome", "detail", "status", "redirect_to"]
_RECORD_COLUMNS = ["id", "deleted", "redirect_to", "noindex", "problem"]
_VERDICTS = {Outcome.TRAP: "trapped", Outcome.POSTPONED: "failed"}


class Verdict(NamedTuple):
    verdict: str
    reason: str
    other: str | None = None  # what it duplicates, or redirects to


class Story(NamedTuple):
    url: str
    verdict: Verdict
    fetches: list[Row]  # oldest first


def tell_story(options: Options, frontier: Frontier, typed: str, on_damage: OnDamage) -> Story:
    data, names = options.data, spellings(typed)
    fetches = _fetches_of(data, names, on_damage)
    records = (latest_record(data, name, _RECORD_COLUMNS, or_url=True) for name in names)
    record = next(filter(None, records), None)
    url = record["id"] if record else fetches[-1]["url"] if fetches else typed_url(typed) or typed
    fetches = [fetch for fetch in fetches if fetch["url"] == url]
    if how := how_hidden(current_takedowns(data), [url, *names]):
        verdict = Verdict("taken down", f"It was {how}; `freshdex restore` undoes that.")
    elif record and not record["deleted"]:
        verdict = _of_stored(data, url, record)
        if fetches and fetches[-1]["outcome"] == Outcome.OUTAGE:
            outage = (
                f" It is kept as it was, since its site has an outage: {fetches[-1]['detail']}."
            )
            verdict = verdict._replace(reason=verdict.reason + outage)
    elif fetches:
        verdict = _of_fetch(fetches[-1])
    elif record and record["redirect_to"]:
        verdict = Verdict(Outcome.REDIRECTED, Outcome.REDIRECTED.meaning, record["redirect_to"])
    else:
        verdict = _of_unfetched(options, frontier, url, on_damage)
    return Story(url, verdict, fetches)


def _fetches_of(data: Path, urls: list[str], on_damage: OnDamage) -> list[Row]:
    chunks = scan_fetches(data, ["kind", "sequence", *_FETCH_COLUMNS], on_damage=on_damage)
    is_visit = pc.field("url").isin(urls) & (pc.field("kind") != Kind.WITNESS.value)
    visits = [row for chunk in chunks for row in chunk.filter(is_visit).to_pylist()]
    visits.sort(key=lambda row: row["sequence"])  # the chunks of several workers overlap
    return [{name: row[name] for name in _FETCH_COLUMNS} for row in visits]


def _of_stored(data: Path, url: str, record: Row) -> Verdict:
    if record["noindex"] and record["problem"]:
        return Verdict("no text", f"It is stored, but can't be searched: {record['problem']}")
    if record["noindex"]:
        reason = "It asks not to be indexed, or is a sitemap or a feed. Its links still count."
        return Verdict(Outcome.NOINDEX, reason)
    ranks = load_ranks(data)
    if ranks and (original := ranks.representative(url)) not in (None, url):
        reason = "Another page stands for it in the results, unless only this copy matches."
        return Verdict(Outcome.DUPLICATE, reason, original)
    problem = f" It gave no text: {record['problem']}" if record["problem"] else ""
    with suppress(NoIndexError), open_index(data) as index:
        if index.find(url):
            return Verdict("indexed", f"It is in version {index.version} of the index.{problem}")
    advice = problem or " `freshdex build` indexes what is new."
    return Verdict(Outcome.STORED, f"It is stored, but not in the current index.{advice}")


def _of_fetch(fetch: Row) -> Verdict:
    outcome = Outcome(fetch["outcome"])
    detail = f" ({fetch['detail']})" if fetch["detail"] else ""
    return Verdict(_VERDICTS.get(outcome, outcome), outcome.meaning + detail, fetch["redirect_to"])


def _of_unfetched(options: Options, frontier: Frontier, url: str, on_damage: OnDamage) -> Verdict:
    if frontier.has_seen(url):
        return Verdict("queued", "It was found and waits for its turn; `freshdex crawl` goes on.")
    rules = replace(load_definition(frontier), schemes=options.schemes, filters=options.filters)
    if refusal := rules.scope.refusal(url):
        return Verdict(Outcome.OUT_OF_SCOPE, f"It is not crawled, as {refusal}.")
    remedy = "To fetch it, give it as a seed."
    if not (link := _link_to(options.data, url, on_damage)):
        return Verdict("never linked", f"No stored page or sitemap leads to it. {remedy}")
    source, is_nofollow = link
    cause = "with nofollow" if is_nofollow else "but DEPTH_LIMIT or a rule of that run kept it out"
    return Verdict("not followed", f"{source} links to it, {cause}. {remedy}")


def _link_to(data: Path, url: str, on_damage: OnDamage) -> tuple[str, bool] | None:
    """A page that links to `url`, and whether every link to it is nofollow."""
    nofollow = None
    for pages in scan_corpus(data, ["id", "links"], on_damage=on_damage):
        lists = pages["links"].combine_chunks()
        links = lists.flatten()
        sources = lists.value_parent_indices()
        for at in pc.indices_nonzero(pc.equal(links.field("target"), url)).to_pylist():
            source = pages["id"][sources[at].as_py()].as_py()
            if not links[at]["nofollow"].as_py():
                return source, False
            nofollow = source, True
    return nofollow
