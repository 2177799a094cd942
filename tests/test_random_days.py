"""A site goes through random days. After each, the results are what a simple model says."""

import itertools
import random
import signal
from contextlib import closing
from dataclasses import dataclass, field

import pytest

import indexlib
from crawler.cli import main
from tests.support.crawling import Crawl, crawl, wait_until
from tests.support.walls import WALLS, put_up
from tests.support.web import Site, page, prose, redirect, status

DAYS = 10
REFRESH = {"mode": "refresh", "RETRY_TIMES": 0}
# A host that fails is given ever longer pauses, which only costs time here.
QUICK_WALLS = [name for name in WALLS if name != "hang-up"]


@dataclass(eq=False)
class Article:
    """One piece of content, through all its edits, copies and moves."""

    name: str
    word: str
    paths: list[str]
    is_served: bool = True
    removed_by: str | None = None  # the path that was taken down
    redirects: list[str] = field(default_factory=list)
    refusal: int = 404


class Model:
    """The site's true state, and what a search should find."""

    def __init__(self, seed, site, data):
        self.rng, self.site, self.data = random.Random(seed), site, str(data)
        self.numbers = itertools.count()
        self.words = []
        self.articles = [self.new_article() for _ in range(16)]
        self.unseen = set()  # articles that have changed since the crawler last got through
        self.crawled = {}  # article -> its word and its paths, as the crawler last saw them
        self.story = []

    def new_word(self):
        self.words.append(prose(f"word {next(self.numbers)}", 2).replace(" ", "").rstrip("."))
        return self.words[-1]

    def new_path(self):
        return f"/a/{next(self.numbers)}"

    def new_article(self):
        return Article(prose(self.new_path(), 2), self.new_word(), [self.new_path()])

    def change_some(self):
        for _ in range(4):
            article = self.rng.choice([each for each in self.articles if each not in self.unseen])
            actions = [self.edit, self.edit, self.delete, self.move, self.copy, self.add]
            action = self.rng.choice(actions) if article.is_served else self.bring_back
            self.story.append(f"{action.__name__} {article.paths}")
            action(article)
            self.unseen.add(article)
            if len(self.unseen) > len(self.articles) // 2:
                break
        self.publish()

    def edit(self, article):
        article.word = self.new_word()

    def delete(self, article):
        article.is_served, article.refusal = False, self.rng.choice([404, 410, 401, 403])

    def bring_back(self, article):
        article.is_served = True

    def move(self, article):
        article.redirects.append(article.paths[0])
        article.paths[0] = self.new_path()

    def copy(self, article):
        article.paths.append(self.new_path())

    def add(self, _):
        self.articles.append(self.new_article())

    def take_down_or_restore(self):
        article = self.rng.choice([each for each in self.crawled if each not in self.unseen])
        if article.removed_by:
            command, path, article.removed_by = "restore", article.removed_by, None
        else:
            command = "remove"
            path = article.removed_by = self.rng.choice(article.paths)
        self.story.append(f"{command} {path}")
        assert main([command, self.site.url(path), "--data", self.data]) == 0

    def publish(self):
        pages = {"/": page("home", *(p for a in self.articles if a.is_served for p in a.paths))}
        for article in self.articles:
            body = page(article.name, text=f"{article.word} {prose(article.word)}")
            answer = body if article.is_served else status(article.refusal)
            pages |= dict.fromkeys(article.paths, answer)
            pages |= dict.fromkeys(article.redirects, redirect(article.paths[0], 301))
        self.site.pages = pages

    def was_crawled(self):
        self.crawled = {a: (a.word, [*a.paths]) for a in self.articles if a.is_served}
        self.unseen.clear()

    def check(self):
        findable = dict(seen for article, seen in self.crawled.items() if not article.removed_by)
        story = "\n".join(self.story)
        with closing(indexlib.open_index(self.data)) as index:

            def found(query):
                hits = index.search(query, k=100, match="all").hits
                return [hit.url.removeprefix(self.site.origin) for hit in hits]

            for word in self.words:
                paths, hits = findable.get(word, []), found(word)
                assert len(hits) == bool(paths) and set(hits) <= set(paths), story
                for path in paths:
                    assert found(f"{word} site:{self.site.url(path)}") == [path], story
            assert len(found(f"site:{self.site.url()}")) == len(findable) + 1, story


def kill_a_refresh(model):
    model.site.log.clear()
    requests = model.rng.randrange(2, 14)
    model.story.append(f"killed after {requests} requests")
    with Crawl(model.data, CHUNK_MAX_BYTES=1, CONCURRENT_REQUESTS=2, **REFRESH) as refresh:
        wait_until(lambda: len(model.site.log) >= requests)
        refresh.send(signal.SIGKILL)


def live_a_day(model):
    rng, data = model.rng, model.data
    if rng.random() < 0.5:
        model.take_down_or_restore()
        model.check()  # with no build
    model.change_some()
    if rng.random() < 0.35:
        wall = rng.choice(QUICK_WALLS)
        model.story.append(f"outage: {wall}")
        take_down = put_up(model.site, WALLS[wall])
        if rng.random() < 0.3:
            kill_a_refresh(model)
            crawl(data, status=None, **REFRESH)
        else:
            crawl(data, status=1, **REFRESH)
        take_down()
    else:
        if rng.random() < 0.3:
            kill_a_refresh(model)
        crawl(data, **REFRESH)
        model.was_crawled()
    if rng.random() < 0.2:
        assert main(["compact", "--data", data]) == 0
    indexlib.build(data)
    model.check()


@pytest.mark.parametrize("seed", [1, 2])
def test_results_follow_the_site_through_random_days(tmp_path, seed):
    with Site() as site:
        model = Model(seed, site, tmp_path / "data")
        model.publish()
        crawl(model.data, site)
        model.was_crawled()
        indexlib.build(model.data)
        for _ in range(DAYS):
            live_a_day(model)
