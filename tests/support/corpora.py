"""Small corpora made row by row, and ways to see what an index made of them."""

import random

import numpy as np

import indexlib
from indexlib.cli import main
from indexlib.corpus.writer import PageWriter
from indexlib.sketches import SKETCH, fingerprint, sketch

WORDS = [f"{a}{b}{c}" for a in "bdfgkm" for b in ("a", "e", "io", "u") for c in "lnprt"]


def unpack(sketches):
    return np.frombuffer(b"".join(sketches), SKETCH)


def page(url, text=None, links=(), title="", **columns):
    """A crawled page. A link is a target, (target, text), or (target, text, nofollow)."""
    text = f"page at {url}" if text is None else text
    links = [(link, "") if isinstance(link, str) else link for link in links]
    return {
        "url": url,
        "title": title,
        "text": text,
        "links": [(*link, False)[:3] for link in links],
        "fingerprint": fingerprint(title, text) if text else None,
        "sketch": sketch(title, text),
        "body": f"<p>{text}</p>".encode(),
        **columns,
    }


def tombstone(url, redirect_to=None):
    return {"url": url, "deleted": True, "redirect_to": redirect_to}


def add(data, *rows):
    """Store the rows as one chunk."""
    with PageWriter(data, max_seconds=float("inf")) as writer:
        for row in rows:
            writer.add(row)


def prose(seed, words):
    return " ".join(random.Random(seed).choices(WORDS, k=words))


def random_record(rng, pages):
    """A record of one of so many pages on three sites: a page, a copy, a redirect or a 404."""

    def url():
        number = rng.randrange(pages)
        return f"http://s{number % 3}.test/{number}"

    luck = rng.random()
    if luck < 0.15:
        return tombstone(url(), url() if luck < 0.08 else None)
    text = prose(rng.randrange(3) if luck < 0.3 else rng.random(), 30)
    links = [(url(), rng.choice(WORDS[:12]), rng.random() < 0.1) for _ in range(rng.randrange(8))]
    language = rng.choice(["en", "de", None])
    return page(url(), text, links, noindex=luck > 0.95, lang=language, depth=rng.randrange(9))


def found(data, query="page", **options):
    """The ids that a query finds, best first."""
    index = indexlib.open_index(data, **options)
    try:
        return [hit.id for hit in index.search(query, k=1000).hits]
    finally:
        index.close()


def answers(data):
    """Ids, order, scores and PageRank for a spread of queries."""
    queries = [*WORDS[:12], *(f"anchor:{word}" for word in WORDS[:12]), " OR ".join(WORDS)]
    index = indexlib.open_index(data)
    try:
        return {
            query: [
                (hit.id, hit.score, index.document(hit.number).pagerank)
                for hit in index.search(query, k=1000).hits
            ]
            for query in queries
        }
    finally:
        index.close()


def command(capture, data, *words):
    """Run a command in this process: its exit status, output and error output."""
    capture.readouterr()
    status = main([words[0], "--data", str(data), *map(str, words[1:])])
    return status, *capture.readouterr()
