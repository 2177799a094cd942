"""A corpus in which most pages have copies on other sites, each with a word of its own."""

import random

import indexlib
from tests.support.corpora import WORDS, add, page, prose, tombstone

QUERIES = [
    *("page", "bal", "bal mur", "bal ban bap bar bat bel ben", "(bal OR own1)", '"bal ban"'),
    *("own1", "own1 own2", "topic7 own2", "topic3 own0 absent", "page -own1", "own*", "lang:de"),
    *("site:s1.test", "anchor:label3", "page -site:s0.test"),
]


def _record(rng):
    def url():
        return f"http://s{rng.randrange(4)}.test/{rng.randrange(1, 12)}.0/{rng.randrange(8)}"

    if rng.random() < 0.1:
        return tombstone(url(), url())
    topic = rng.randrange(60) if rng.random() < 0.8 else rng.randrange(10**6)
    return page(
        url(),
        f"page topic{topic} {prose(topic, 200)} own{rng.randrange(4)}",
        [(url(), f"label{rng.randrange(9)}") for _ in range(3)],
        title=WORDS[topic % 20],
        lang=rng.choice(["en", "de"]),
        category=rng.choice(["kites", "hawks", None]),
        depth=rng.randrange(9),
    )


def build_mirrored(data, steps=1, has_own_id=False, **layout):
    """The same records whatever the `steps`. Later ones move pages from group to group."""
    rng = random.Random(0)
    rows = [_record(rng) | {"has_own_id": has_own_id} for _ in range(300)]
    for step in range(steps):
        add(data, *rows[len(rows) * step // steps : len(rows) * (step + 1) // steps])
        indexlib.build(data, **layout)
    return data


def outcome(index):
    """Hits, scores, totals and facets of all the QUERIES."""
    answers = [
        index.search(query, 20, exact_total=True, facets=True, per_site=per_site)
        for query in QUERIES
        for per_site in (None, 2)
    ]
    return [([(hit.id, hit.score) for hit in a.hits], a.total, a.facets) for a in answers]
