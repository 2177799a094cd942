"""Why one URL is, or is not, in the index: from the index, the corpus, the log and the frontier."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow.compute as pc

from crawler.config.options import Options
from crawler.frontier.contract import Frontier
from crawler.frontier.definition import Definition, load_definition
from crawler.frontier.records import Kind, UrlMeta
from crawler.outcomes import Outcome
from crawler.policy.actions import action_of_link
from indexlib import open_index
from indexlib.corpus.latest import OnDamage
from indexlib.corpus.reader import latest_record, scan_fetches
from indexlib.errors import NoIndexError, UsageError
from indexlib.indexing.graph.ranks import load_ranks
from indexlib.maintenance.removal import how_hidden, page_spellings
from indexlib.sources.current import CurrentConfig
from indexlib.sources.loading import load_url_filter
from indexlib.sources.ownership import accept_all
from indexlib.takedowns.following import current_takedowns
from indexlib.takedowns.visible import scan_corpus
from indexlib.urls import typed_url

Row = dict[str, Any]

_FETCH_COLUMNS = ["url", "fetched_at", "outcome", "detail", "status", "redirect_to"]
_RECORD_COLUMNS = [
    *("id", "deleted", "redirect_to", "noindex", "problem"),
    *("depth", "source", "seed", "excluded", "rendered", "filetype"),
]
_LINKING_COLUMNS = ["id", "depth", "seed", "is_private"]
_SIDE_KINDS = [Kind.WITNESS.value, Kind.LOGIN.value, Kind.RESOURCE.value]
_VERDICTS = {Outcome.TRAP: "trapped", Outcome.POSTPONED: "failed"}


class Verdict(NamedTuple):
    verdict: str
    reason: str
    other: str | None = None  # what it duplicates, or redirects to


class Story(NamedTuple):
    url: str
    verdict: Verdict
    fetches: list[Row]  # oldest first
    source: str | None = None  # the name of the one that owns it
    rendered: bool = False
    rendering: str | None = None  # whether its stored HTML was rendered, and why


def tell_story(options: Options, frontier: Frontier, typed: str, on_damage: OnDamage) -> Story:
    data, names = options.data, page_spellings(options.data, typed)
    fetches = _fetches_of(data, names, on_damage)
    records = (latest_record(data, name, _RECORD_COLUMNS, or_url=True) for name in names)
    record = next(filter(None, records), None)
    url = record["id"] if record else fetches[-1]["url"] if fetches else typed_url(typed) or typed
    fetches = [fetch for fetch in fetches if fetch["url"] == url]
    definition = _definition(options, frontier)
    is_imported = record is not None and record["depth"] is None
    meta = UrlMeta(record["depth"] or 0, record["seed"]) if record else UrlMeta()
    owner = None if is_imported else definition.owner(url, meta)
    source = owner.source.name if owner else record["source"] if record else None
    is_stored = record is not None and (not record["deleted"] or record["excluded"])
    is_judged = definition.sources and not is_imported and (is_stored or _is_waiting(fetches))
    refusal = definition.refusal(url, meta) if is_judged else None
    if how := how_hidden(current_takedowns(data), [url, *names]):
        verdict = Verdict("taken down", f"It was {how}; `freshdex restore` undoes that.")
    elif record and is_stored and (refusal or record["excluded"]):
        verdict = _of_excluded(refusal, record["excluded"], is_imported or not definition.sources)
    elif refusal and not record:
        verdict = Verdict(Outcome.OUT_OF_SCOPE, f"It is not crawled, as {refusal}.")
    elif record and is_stored:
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
        verdict = _of_unfetched(options, definition, frontier, url, on_damage)
    if not (record and is_stored) or is_imported or record["filetype"] != "html":
        return Story(url, verdict, fetches, source)
    mode = options.render.mode_of(owner.source if owner else None)
    rendering = _rendering(url, record["rendered"], mode)
    return Story(url, verdict, fetches, source, bool(record["rendered"]), rendering)


def _rendering(url: str, reason: str | None, mode: str) -> str:
    if reason:
        return f"Rendered in a browser: {reason}."
    if url.startswith("file:"):
        return "Not rendered: the browser reads no local file."
    if mode == "auto":
        return "Not rendered: nothing showed that scripts add to its text or links."
    when = ", but it has not been fetched since that was set" if mode == "always" else ""
    return f'Not rendered: its source has render = "{mode}"{when}.'


def _definition(options: Options, frontier: Frontier) -> Definition:
    """By the file's sources, which may be newer than the last crawl's."""
    stored, written = load_definition(frontier), CurrentConfig(options.data).config.sources
    definition = Definition(schemes=options.schemes, filters=options.filters)
    sources = {source.name: source for source in written if source.seeds}
    if not sources or not all(_can_import(source.url_filters) for source in sources.values()):
        definition.load_filter = accept_all
    definition.adopt(stored, sources or stored.sources)
    return definition


def _can_import(url_filters: Sequence[str]) -> bool:
    with suppress(UsageError):
        return all(map(load_url_filter, url_filters))
    return False


def _is_waiting(fetches: list[Row]) -> bool:
    """Whether a URL with no stored page has never been requested."""
    return all(fetch["outcome"] == Outcome.OUT_OF_SCOPE for fetch in fetches)


def _of_excluded(refusal: str | None, excluded: str | None, is_unjudged: bool) -> Verdict:
    """`refusal` is what the rules say now, and `excluded` what they said at the last build."""
    if not excluded:
        reason = f"It is stored, but {refusal}. `freshdex build` hides it."
    elif refusal or is_unjudged:
        reason = f"It is stored but hidden, as {refusal or excluded}. Undo that to bring it back."
    else:
        reason = f"The last build hid it, as {excluded}. If that has changed, build again."
    return Verdict("excluded", reason)


def _fetches_of(data: Path, urls: list[str], on_damage: OnDamage) -> list[Row]:
    chunks = scan_fetches(data, ["kind", "sequence", *_FETCH_COLUMNS], on_damage=on_damage)
    is_visit = pc.field("url").isin(urls) & ~pc.field("kind").isin(_SIDE_KINDS)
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


def _of_unfetched(
    options: Options, definition: Definition, frontier: Frontier, url: str, on_damage: OnDamage
) -> Verdict:
    if frontier.has_seen(url) or url in definition.scope.seeds:
        return Verdict("queued", "It was found and waits for its turn; `freshdex crawl` goes on.")
    remedy = "To fetch it, give it as a seed."
    if not (link := _link_to(options.data, url, on_damage)):
        return Verdict("never linked", f"No stored page or sitemap leads to it. {remedy}")
    if link.effect:
        cause = f"but the link {link.effect}, by its address or its text"
    elif link.is_nofollow:
        cause = "with nofollow or a data-method"
    elif refusal := definition.refusal(url, link.meta):
        cause = f"but {refusal}"
    else:
        cause = "but DEPTH_LIMIT or a rule of that run kept it out"
    return Verdict("not followed", f"{link.page} links to it, {cause}. {remedy}")


class _Link(NamedTuple):
    page: str
    is_nofollow: bool
    effect: str | None  # if it logs out or deletes
    meta: UrlMeta  # that the link gives its target


def _link_to(data: Path, url: str, on_damage: OnDamage) -> _Link | None:
    """The link to `url` that a crawl is likeliest to follow."""
    found = []
    for pages in scan_corpus(data, ["links", *_LINKING_COLUMNS], on_damage=on_damage):
        lists = pages["links"].combine_chunks()
        links, rows = lists.flatten(), lists.value_parent_indices()
        for at in pc.indices_nonzero(pc.equal(links.field("target"), url)).to_pylist():
            row = rows[at].as_py()
            page, depth, seed, is_private = (pages[name][row].as_py() for name in _LINKING_COLUMNS)
            link, meta = links[at].as_py(), UrlMeta((depth or 0) + 1, seed)
            effect = action_of_link(url, link["text"] or "", has_credentials=bool(is_private))
            found.append(_Link(page, link["nofollow"], effect, meta))
    return min(
        found, key=lambda link: (link.is_nofollow, not link.effect, link.meta.depth), default=None
    )
