"""Crawls that obey freshdex.toml, and follow edits to it."""

import shutil
import signal
from contextlib import ExitStack, closing

import pytest

from crawler.frontier.definition import load_definition
from crawler.frontier.opening import open_frontier
from crawler.policy.politeness import Politeness
from crawler.worker.requests import request_refresh, requested_refreshes
from indexlib import build
from indexlib.corpus.folders import list_chunks
from indexlib.errors import UsageError
from indexlib.maintenance.compaction import compact
from indexlib.sources.current import CurrentConfig
from indexlib.storage import open_store
from indexlib.storage.local import write_atomically
from tests.support.crawling import Crawl, crawl, wait_until
from tests.support.redis_server import RedisServer
from tests.support.web import Site, page, prose, redirect

OWN_DELAYS = {"DOWNLOAD_DELAY": None, "AUTOTHROTTLE_ENABLED": None}


def write(data, *sources, delay=0):
    """Each source is a name, a seed and more lines."""
    tables = [
        "\n".join([f'[[source]]\nname = "{name}"\nseeds = ["{seed}"]', *lines])
        for name, seed, *lines in sources
    ]
    data.mkdir(exist_ok=True)
    text = "\n".join([f"[defaults]\ndelay = {delay}", *tables, ""])
    write_atomically(data / "freshdex.toml", [text.encode()])


def leaf(asked):
    return page(asked.path) if asked.path[-1].isdigit() else redirect("/", 404)


def no_sevens(url):
    return not url.endswith("7")


def test_each_source_keeps_its_own_rules_also_when_the_frontier_is_deleted(tmp_path):
    data, advert = tmp_path / "data", f"<div class=extra>{prose('ad')}</div>"
    pages = {
        "/latest/": redirect("/v2/"),
        "/v2/": page("docs", "1", "7", "old/1", "/blog/old/2", text=prose("docs") + advert),
        "/v2/1": page("one", "2"),
        "/blog/": page("blog", "7", "old/1", text=prose("blog") + advert),
    }
    with Site(pages, leaf) as site:
        rules = [f'url_filters = ["{__name__}.no_sevens"]', 'boilerplate_selector = ".extra"']
        docs = "docs", site.url("/latest/"), "deny = ['/old/']", *rules, 'category = "Docs"'
        blog = "blog", site.url("/blog/")
        write(data, (*docs, "depth = 1"), blog)
        done = crawl(data, **OWN_DELAYS)
        rows = {url.removeprefix(site.origin): row for url, row in done.pages.items()}
        assert {path: (row["source"], row["category"]) for path, row in rows.items()} == {
            **dict.fromkeys(["/v2/", "/v2/1"], ("docs", "Docs")),
            **dict.fromkeys(["/blog/", "/blog/7", "/blog/old/1", "/blog/old/2"], ("blog", None)),
        }
        assert rows["/v2/1"]["seed"] == site.url("/latest/")
        assert [prose("ad") in rows[path]["text"] for path in ("/v2/", "/blog/")] == [False, True]

        shutil.rmtree(data / "frontier")
        site.log.clear()
        write(data, (*docs, "depth = 2"), blog)
        crawl(data)
        assert site.paths == ["/v2/2"]

        site.log.clear()
        write(data, (*docs, "depth = 1"))
        refreshed = crawl(data, mode="refresh")
        assert sorted(site.paths) == ["/latest/", "/v2/", "/v2/1"]
        assert len(refreshed.pages) == 7

        assert compact(data, purge=True).purged == 5
        site.log.clear()
        write(data, (*docs, "depth = 2"), blog)
        assert len(crawl(data).pages) == 7
        assert "/v2/1" not in site.paths
        chunks = list_chunks(open_store(data))
        assert build(data).documents == 7
        assert list_chunks(open_store(data)) == chunks  # the crawl and the build agree on each row


def test_only_a_source_with_scope_web_leads_to_other_sites(tmp_path):
    data = tmp_path / "data"
    with Site({}, leaf) as other, Site({}, leaf) as site:
        site.pages["/near/"] = page("near", other.url("/1"), other.url("/2"))
        site.pages["/far/"] = page("far", other.url("/2"))
        near = "near", site.url("/near/")
        write(data, near, ("far", site.url("/far/"), 'scope = "web"', 'category = "Far"'))
        row = crawl(data).pages[other.url("/2")]
        assert (other.paths, row["source"], row["category"]) == (["/2"], "far", "Far")
        write(data, (*near, 'scope = "web"'))
        crawl(data, mode="refresh")
        assert other.paths == ["/2", "/1"]


@pytest.mark.parametrize(
    ("delays", "least", "is_throttled"),
    [([], 0.5, True), ([0], 0, False), ([0, 0.1], 0.1, True), ([0, None], 0.5, True)],
)
def test_the_longest_delay_of_a_hosts_sources_holds(delays, least, is_throttled):
    politeness = Politeness().for_host(delays)
    assert (politeness.least_delay, bool(politeness.target_concurrency)) == (least, is_throttled)
    assert Politeness(2, overrules_sources=True).for_host(delays).least_delay == 2


def test_a_sources_delay_spaces_its_requests(tmp_path):
    with Site({"/": page("home", "1", "2")}, leaf) as site:
        write(tmp_path / "data", ("slow", site.url()), delay=0.7)
        crawl(tmp_path / "data", GUESS_SITEMAP=0, **OWN_DELAYS)
    assert len(site.gaps) == 3 and min(site.gaps) >= 0.7


@pytest.mark.parametrize("on_redis", [False, True])
def test_a_watch_follows_edits(tmp_path, on_redis):
    def visits(path):
        return len(site.asked(path))

    def wait_for_visits(path, more):
        wanted = visits(path) + more
        wait_until(lambda: visits(path) >= wanted)

    def shared_sources():
        with closing(open_frontier({"DATA_DIR": data, **given}, read_only=True)) as frontier:
            return load_definition(frontier).sources

    def recorded_urls():
        with closing(open_frontier({"DATA_DIR": data, **given}, read_only=True)) as frontier:
            return {url for url, _ in frontier.records()}

    data, elsewhere = tmp_path / "data", tmp_path / "elsewhere"
    pages = {"/a/": page("a", "1", "old/1"), "/b/": page("b"), "/c/": page("c")}
    with Site(pages, leaf) as site, ExitStack() as stack:
        url = stack.enter_context(RedisServer(tmp_path / "redis")).url if on_redis else None
        given = {"REDIS_URL": url, "mode": "watch"}
        folders = [data, elsewhere] if on_redis else [data]
        workers = [stack.enter_context(Crawl(folder, **given)) for folder in folders]
        a, b = ("a", site.url("/a/")), ("b", site.url("/b/"), "revisit = 0.5")
        c = "c", site.url("/c/"), "revisit = 0.5"
        wait_until(lambda: (data / "frontier").exists() or on_redis)

        write(data, (*a, "deny = ['old']"), b, c)
        wait_for_visits("/b/", 3)
        assert (visits("/a/1"), visits("/a/old/1")) == (1, 0)

        write(data, a, c)  # wider, and without b
        wait_until(lambda: visits("/a/old/1") and "b" not in shared_sources())
        wait_for_visits("/c/", 2)
        dropped_at = visits("/b/")
        write(data, a, (*c, "dney = 1"))
        wait_until(lambda: "dney" in workers[0].output)
        wait_until(lambda: site.url("/a/old/1") in recorded_urls())
        request_refresh(data, "a")
        wait_until(lambda: min(map(visits, ["/a/", "/a/1", "/a/old/1"])) >= 2)
        wait_for_visits("/c/", 2)
        assert visits("/b/") == dropped_at

        write(data, a, b)
        wait_for_visits("/b/", 2)
        wait_until(lambda: len(CurrentConfig(folders[-1]).config.sources) == 2)
        for worker in workers:
            worker.send(signal.SIGINT).wait()
    assert not any(row["deleted"] for worker in workers for row in worker.rows)
    assert not requested_refreshes(open_store(data))
    assert not (elsewhere / "freshdex.toml").exists()
    with pytest.raises(UsageError, match="no source named c"):
        request_refresh(data, "c")


def test_each_files_edits_reach_a_shared_crawl_and_no_secret_does(tmp_path):
    def run(data, *seeds):
        done = crawl(data, *seeds, REDIS_URL=redis.url)
        settings = {"DATA_DIR": data, "REDIS_URL": redis.url}
        with closing(open_frontier(settings, read_only=True)) as frontier:
            return done.output, load_definition(frontier).sources

    first, second, third = (tmp_path / name for name in ("first", "second", "third"))
    with RedisServer(tmp_path / "redis") as redis, Site({}, leaf) as site, Site({}, leaf) as pushed:
        a = "a", site.url("/a/1")
        b = "b", site.url("/b/1"), 'credentials = { cookie = "id=literal" }'
        write(first, a, b)
        assert "literal" not in repr(run(first)[1])
        write(second, (*a, "depth = 1"))
        _, sources = run(second, site.url("/c/1").replace("127.0.0.1", "localhost"))
        assert (sources["a"].depth, "b" in sources) == (1, True)
        copied = (second / "freshdex.toml").read_text()
        assert ('name = "b"' in copied, "literal" in copied) == (True, False)

        redis.client().rpush("web:start_urls", pushed.url("/1"))
        run(third)
        write(first, a)
        output, sources = run(first)
        assert "differs" in output
        assert "localhost" in (first / "freshdex.toml").read_text()
        assert (sources["a"].depth, "b" in sources, pushed.paths) == (1, False, ["/1"])
        assert pushed.url("/1") in (first / "freshdex.toml").read_text()
