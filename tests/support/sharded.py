"""A made-up web to cut into shards, and ways to put a cluster's answers to the test."""

import itertools
import random
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import indexlib
from tests.support.corpora import WORDS, add, page
from tests.support.serving import eventually

_COMMONNESS = [1 / rank for rank in range(1, len(WORDS) + 1)]


def url_of(number):
    return f"http://s{number // 7 % 5}.test/{number}"


def made_up_page(number, pages):
    """Every page has "page", and a word of its own. Low numbers get most of the links."""
    rng = random.Random(number)

    def words(count):
        return " ".join(rng.choices(WORDS, _COMMONNESS, k=count))

    return page(
        url_of(number),
        f"page only{number} {words(rng.randrange(5, 40))}",
        [(url_of(int(pages * rng.random() ** 3)), words(2)) for _ in range(3)],
        words(3),
        lang=rng.choice(["en", "en", "de"]),
        category=rng.choice(["birds", "kites", None]),
    )


def build_web(data, pages, **options):
    add(data, *(made_up_page(number, pages) for number in range(pages)))
    indexlib.build(data, **options)
    return data


def comparable(answer):
    """Less what may differ: the time, and the numbering."""
    return answer._replace(took_ms=0, hits=[hit._replace(number=0) for hit in answer.hits])


class Load:
    def __init__(self):
        self.answers = []
        self.threads = []

    def wait_for_more(self):
        enough = len(self.answers) + 30
        eventually(lambda: len(self.answers) >= enough or any(t.done() for t in self.threads))


@contextmanager
def under_load(index, queries, **options):
    """Four threads search all the while. What any of them raises is raised at the end."""
    load, stop = Load(), threading.Event()

    def search(start):
        for query in itertools.islice(itertools.cycle(queries), start, None):
            if stop.is_set():
                return
            load.answers.append(index.search(query, **options))

    with ThreadPoolExecutor(4) as pool:
        load.threads = [pool.submit(search, 13 * thread) for thread in range(4)]
        try:
            load.wait_for_more()
            yield load
        finally:
            stop.set()
    for thread in load.threads:
        thread.result()
