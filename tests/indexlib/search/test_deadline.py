"""The deadline binds every phase of a query. The clock here counts its own readings."""

import random
from itertools import count
from math import inf

import pytest

import indexlib
from indexlib.errors import OutOfTimeError, QueryError
from indexlib.query import deadline
from indexlib.query.parser import parse
from indexlib.query.tree import forms_in
from indexlib.ranking import rerank
from indexlib.search import coordinator
from indexlib.search.fetch import HITS_IN_A_BATCH
from indexlib.search.shard.copies import Copies
from indexlib.search.shard.local import LocalShards
from indexlib.search.shard_interface import ShardRequest
from tests.support.corpora import page, prose
from tests.support.indexes import ids, index_of

WORDS = [first + second + "x" for first in "abcdefgh" for second in "abcdefghij"]
MANY_WORDS = " OR ".join(WORDS)
NEAR_PREFIXES = " NEAR ".join(f"{letter}*" for letter in "abcdefgh")
LONG = 1e6  # seconds; it never passes on the kernels' own clock


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    rng, folder = random.Random(1), tmp_path_factory.mktemp("deadline")
    rows = [
        {
            "id": str(n),
            "url": f"https://s{n % 7}.example/{n}",
            "text": " ".join(rng.choices(WORDS, k=60)),
        }
        for n in range(3000)
    ]
    index_of(folder, rows).close()
    return folder


def stop_clock_after(monkeypatch, readings):
    """From that reading on, every deadline has passed. Returns the counter of readings."""
    counter = count()

    def clock():
        reading = next(counter)
        return 0.0 if reading < readings else 1e12 * (1 + reading)

    monkeypatch.setattr(deadline, "monotonic", clock)
    return counter


def comparable(answer):
    return answer._replace(took_ms=0)


@pytest.mark.parametrize(
    ("query", "options"),
    [
        (MANY_WORDS, {"k": 120, "facets": True}),
        (MANY_WORDS, {"k": 4, "offset": 2000, "explain": True, "exact_total": True}),
        (NEAR_PREFIXES, {"facets": True}),
        ('"aax abx" OR "bax bbx" OR "cax cbx" -site:s1.example', {"per_site": 1}),
        (" ".join(WORDS[:12]) + " aaxx", {}),
    ],
    ids=["union", "explained", "prefixes", "capped", "relaxed and corrected"],
)
def test_wherever_time_runs_out_the_answer_is_whole_or_says_so(data, monkeypatch, query, options):
    with indexlib.open_index(data) as index:
        whole = comparable(index.search(query, **options))
        matches = set(ids(index.search(query, k=3000)))
    cut = 0
    for readings in count():
        with indexlib.open_index(data) as index:
            counter = stop_clock_after(monkeypatch, readings)
            answer = index.search(query, deadline=LONG, **options)
            has_expired = next(counter) > readings
            assert answer.timed_out or comparable(answer) == whole
            assert set(ids(answer)) <= matches
            assert answer.total <= len(matches)
            assert answer.total == len(matches) or not answer.total_is_exact
            # Nothing half-made was cached.
            assert comparable(index.search(query, **options)) == whole
        cut += answer.timed_out
        if not has_expired:
            break
    assert cut and not answer.timed_out


def test_each_phase_on_a_shard_stops_at_the_deadline(data):
    with indexlib.open_index(data) as index:
        snapshot = index._reloader.snapshot()
        planner = snapshot.planner("web")
        ranking = planner.ranking
        plan = planner.plan(parse(MANY_WORDS)[0])
        shards = LocalShards.open(snapshot.version)
        shards.frequencies(WORDS)
        marks = [(word, 1.0) for word in plan.tree.children]
        phases = [
            lambda: shards.frequencies(["a*"]),
            lambda: shards.binder.matches(plan.tree, plan.fields),
            lambda: shards.boosted(parse("site:a site:b site:c"), [0]),
            lambda: shards.weighted_hits(plan, ranking, 0),
            lambda: shards.hits([0], {0: 1.0}, marks),
            lambda: shards.sites(list(range(3000))),
        ]
        for phase in phases:
            with deadline.within(0), pytest.raises(OutOfTimeError):
                phase()
            assert phase()
        with deadline.within(0):
            reply = shards.candidates(ShardRequest(plan, ranking, 10, 0))
        assert reply.timed_out and reply.searched < 3000


def test_late_hits_lose_their_explanations_and_highlights_before_the_list_ends(data, monkeypatch):
    seen = set()
    with indexlib.open_index(data) as index:
        for readings in range(60):
            stop_clock_after(monkeypatch, readings)
            hits = index.search("aax", k=200, explain=True, deadline=LONG).hits
            if hits:
                seen.add((len(hits), bool(hits[0].highlights), bool(hits[-1].explanation)))
    assert {(HITS_IN_A_BATCH, False, False), (200, True, False)} <= seen


def test_a_query_that_is_planned_too_late_still_has_hits(data, monkeypatch):
    monkeypatch.setattr(coordinator, "LAST_TRY_SECONDS", LONG)
    with indexlib.open_index(data) as index:
        whole = index.search(MANY_WORDS)  # its words are now known, so planning needs no time
        late = index.search(MANY_WORDS, deadline=0)
    assert late.timed_out and ids(late) == ids(whole)


def test_with_no_time_to_choose_among_copies_the_preferred_ones_are_searched(tmp_path, monkeypatch):
    def too_slow(*_):
        raise OutOfTimeError

    urls = ["http://a.test/notes", "http://b.test/notes"]
    rows = [page(url, f"kite {prose(0, 300)}") for url in urls] + [page("http://c.test/", "kite")]
    with index_of(tmp_path, rows) as index:
        whole = index.search("kite")
        monkeypatch.setattr(Copies, "hide_all_but_best", too_slow)
        answer = index.search("kite", deadline=LONG)
    assert len(answer.hits) == 2 and answer.hits == whole.hits
    assert answer.timed_out and not answer.total_is_exact


def test_completions_and_cost_stop_at_the_deadline(data):
    with indexlib.open_index(data) as index:
        assert index.complete("b* a", deadline=0) == []
        assert index.cost(NEAR_PREFIXES, deadline=0) == 2**63
        assert index.complete("b* a", deadline=LONG) == index.complete("b* a") != []
        assert deadline.seconds_left() == inf


def test_an_explanation_sums_up_the_lesser_words(data):
    with indexlib.open_index(data) as index:
        hit = index.search(MANY_WORDS, k=1, explain=True).hits[0]
    assert sum(" in " in part for part in hit.explanation) == rerank.MAX_EXPLAINED_WORDS
    assert hit.explanation["other words"] > 0
    assert sum(hit.explanation.values()) == pytest.approx(hit.score)


def test_nested_nears_do_not_multiply():
    query = "z"
    for level in range(30):
        query = f"a{level} NEAR ({query}) NEAR b{level}"
    assert len(forms_in(parse(query)[0])) < 100
    alternatives = "(" + " OR ".join(WORDS[:30]) + ")"
    with pytest.raises(QueryError, match="1,024 pairs"):
        parse(" NEAR ".join([alternatives] * 3))
