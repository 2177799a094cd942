"""Puts the pages that are pinned to a query ahead of its other results."""

from collections import Counter
from collections.abc import Sequence

from indexlib.errors import OutOfTimeError
from indexlib.query import rewrite
from indexlib.query.reading import Reading
from indexlib.query.tree import EVERYTHING, Filter, Node, Not, Or, all_of, any_of
from indexlib.ranking.pins import query_key
from indexlib.search.addresses import find_page, section_at
from indexlib.search.coordinator import RankOptions, SearchPass
from indexlib.search.results import Document
from indexlib.search.sections import Place
from indexlib.search.shard_interface import ALL_MATCHES, Collapse, ShardReply, ShardRequest
from indexlib.search.snapshot import Snapshot
from indexlib.urls import split_route_anchor, typed_url

# More than any score for words, so that these boosts alone order the pinned pages.
_PLACE_BOOST = 2.0**14
# Likewise, more than any section gets for words.
_LANDING_SCORE = 100.0


def pinned_pass(snapshot: Snapshot, query: str, reading: Reading, match: str) -> SearchPass | None:
    """The query's pinned pages that pass its filters and exclusions, or None if it has none.

    They need not have the query's words, unless `match` is `all`. Raises OutOfTimeError.
    """
    if not (urls := _urls(snapshot, query, reading)):
        return None
    pages = [any_of([Filter("name", name) for name in _names(snapshot, url)]) for url in urls]
    required = reading.required
    if match != "all":
        _, required = rewrite.split(required, rewrite.is_word_or_phrase)
    highlighted = Or((*reading.clauses, EVERYTHING))
    tree = all_of([any_of(pages), *required, *reading.filters, highlighted])
    boosts = [(page, _PLACE_BOOST * (len(pages) - place)) for place, page in enumerate(pages)]
    request = _request(snapshot, tree, 2 * len(pages))._replace(boosts=boosts)
    reply = _whole_reply(snapshot, request)
    return SearchPass(request, reply, reply.best, []) if reply.best else None


def with_pins(
    snapshot: Snapshot, pinned: SearchPass, passes: Sequence[SearchPass], options: RankOptions
) -> list[SearchPass]:
    """The pinned pages, then the passes without them or their copies. Raises OutOfTimeError.

    The passes keep their counts, and the first pass counts only the pages that they lack.
    """
    tree = pinned.request.plan.tree
    matched = any_of([each.request.plan.tree for each in passes])
    counting = _request(snapshot, all_of([tree, Not(matched)]), 0, shown=matched)
    added = _whole_reply(snapshot, counting._replace(facets=options.facets))

    others = {number for each in passes for _, _, number in each.ranked}
    others -= {number for _, _, number in pinned.ranked}
    if others and snapshot.distinct != snapshot.live:
        listed = Filter("numbers", " ".join(map(str, sorted(others))))
        request = _request(snapshot, listed, len(others), shown=tree)
        others = {number for _, _, number in _whole_reply(snapshot, request).best}
    if options.per_site:
        in_order = [n for each in passes for _, _, n in each.ranked if n in others]
        others = _within_cap(snapshot, pinned, in_order, options.per_site)
    rest = [each._replace(ranked=[c for c in each.ranked if c[2] in others]) for each in passes]

    best = max((each.ranked[0][0] + each.score_offset for each in rest if each.ranked), default=0)
    count = len(pinned.ranked)
    ranked = [(best + count - place, key, n) for place, (_, key, n) in enumerate(pinned.ranked)]
    return [pinned._replace(reply=added, ranked=ranked), *rest]


def landings(
    snapshot: Snapshot, query: str, reading: Reading, pinned: SearchPass
) -> dict[int, list[Place]]:
    """Where each pinned result opens: at the anchor that its pin names, or else at the top."""
    starts = {number: 0 for _, _, number in pinned.ranked}
    for url in reversed([url for url in _urls(snapshot, query, reading) if "#" in url]):
        page = _page_at(snapshot, url)
        if page and page.number in starts and (section := section_at(page, url)):
            starts[page.number] = section.text_start
    return {number: [(start, start + 1, _LANDING_SCORE)] for number, start in starts.items()}


def _page_at(snapshot: Snapshot, url: str) -> Document | None:
    return next(filter(None, (find_page(snapshot.shards, name) for name in names_for(url))), None)


def _names(snapshot: Snapshot, url: str) -> list[str]:
    """Only the index can tell whether a route's `id` names a page or a section."""
    page = split_route_anchor(url) and _page_at(snapshot, url)
    return [page.id] if page else names_for(url)


def _urls(snapshot: Snapshot, query: str, reading: Reading) -> Sequence[str]:
    pins = snapshot.pins
    return pins.get(query_key(query)) or pins.get(query_key(reading.text), ())


def _within_cap(snapshot: Snapshot, pinned: SearchPass, numbers: list[int], cap: int) -> set[int]:
    """Those of the results that a site still has room for after its pinned pages."""
    shown = Counter(snapshot.shards.sites([number for _, _, number in pinned.ranked]))
    kept = set()
    for number, site in zip(numbers, snapshot.shards.sites(numbers), strict=True):
        shown[site] += 1
        if not site or shown[site] <= cap:
            kept.add(number)
    return kept


def names_for(url: str) -> list[str]:
    """The ids and URLs that a pin's URL may mean. Without its scheme, it stands for either."""
    names = [url, typed_url(url), None if "://" in url else typed_url(f"http://{url}")]
    return list(dict.fromkeys(filter(None, names)))


def _request(snapshot: Snapshot, tree: Node, k: int, shown: Node | None = None) -> ShardRequest:
    planner = snapshot.planner("web")
    plan = planner.plan(tree)
    return ShardRequest(plan, planner.ranking, k, ALL_MATCHES, collapse=Collapse(plan, shown))


def _whole_reply(snapshot: Snapshot, request: ShardRequest) -> ShardReply:
    reply = snapshot.shards.candidates(request)
    if reply.timed_out:
        raise OutOfTimeError
    return reply
