"""A user's middlewares, pipelines and extensions work as they do in any Scrapy project."""

import json
from contextlib import ExitStack
from types import SimpleNamespace

import pytest
from itemadapter import ItemAdapter
from scrapy import Request, signals
from scrapy.exceptions import CloseSpider, DontCloseSpider, DropItem, IgnoreRequest

from crawler.downloader import FrontierDownloader
from tests.support.crawling import crawl
from tests.support.web import Site, page, prose, redirect, status, tree

SIGNALS = [
    *("request_scheduled", "request_reached_downloader", "response_downloaded"),
    *("request_left_downloader", "response_received", "item_scraped", "spider_idle"),
]


def named(*components):
    return json.dumps({f"{__name__}.{each.__name__}": 500 + n for n, each in enumerate(components)})


class Reshapes:
    def process_item(self, item):
        if item.title == "dict":
            return ItemAdapter(item).asdict() | {"title": "from a dict", "extra": 1}
        if item.title == "small dict":
            return {"url": item.url, "title": "small", "text": "just these words"}
        return None if item.title == "nothing" else item


class Filters:
    async def process_spider_output(self, response, result):
        if response.url.endswith("/raises"):
            raise RuntimeError("broken on purpose")
        if response.url.endswith("/twice") and "X-Again" not in response.request.headers:
            yield response.request.replace(headers={"X-Again": "1"}, dont_filter=True)
            return
        async for item in result:
            if item.title != "filtered":
                yield item


class Rewrites:
    def process_request(self, request):
        path = "/" + request.url.split("/", 3)[3]
        targets = {"/alias": "/real", "/sneaky": "/banned", "/endless": "/endless"}
        if path == "/ignored":
            raise IgnoreRequest("not wanted")
        return Request(request.url.replace(path, targets[path])) if path in targets else None

    def process_response(self, request, response):
        if request.url.endswith("/signed") and response.status == 401:
            return request.replace(headers={"X-Token": "1"}, dont_filter=True)
        if request.url.endswith("/mended"):
            return response.replace(status=200)
        if request.url.endswith("/withheld"):
            response.headers["X-Robots-Tag"] = "noindex"
        return response


class Listens:
    """Counts signals, and has one more page and one request of its own when the crawl is idle."""

    def __init__(self, crawler):
        self.crawler, self.heard, self.own, self.idles = crawler, set(), [], 0
        self.receivers = [lambda name=name: self.heard.add(name) for name in SIGNALS]
        for name, receiver in zip(SIGNALS, self.receivers, strict=True):
            crawler.signals.connect(receiver, getattr(signals, name))
        crawler.signals.connect(self.idle, signals.spider_idle)
        crawler.signals.connect(self.closed, signals.spider_closed)

    @classmethod
    def from_crawler(cls, crawler):
        return cls(crawler)

    def idle(self):
        self.idles += 1
        if self.idles == 1:
            site = self.crawler.settings["TEST_SITE"]
            self.crawler.engine.crawl(Request(f"{site}/late"))
            self.crawler.engine.crawl(Request(f"{site}/own", lambda r: self.own.append(r.status)))
            raise DontCloseSpider

    def closed(self, reason):
        print(
            json.dumps({"heard": sorted(self.heard), "own": self.own, "reason": reason}), flush=True
        )


@pytest.fixture(scope="module")
def web(tmp_path_factory):
    names = [
        "dict",
        "small dict",
        "nothing",
        "filtered",
        "raises",
        "ignored",
        "withheld",
        "endless",
    ]
    pages = {"/" + name.replace(" ", "-"): page(name) for name in names}
    pages |= {
        "/twice": lambda asked: page("second try" if asked.headers["X-Again"] else "first try"),
        "/signed": lambda asked: page("signed") if asked.headers["X-Token"] else status(401),
        "/mended": status(500),
        "/filtered": page("filtered", "/behind-filtered"),
    }
    pages["/"] = page("home", *pages, "/alias", "/sneaky")
    pages |= {
        f"/{name}": page(name) for name in ("real", "banned", "late", "own", "behind-filtered")
    }
    pages["/robots.txt"] = "User-agent: *\nDisallow: /banned"
    data = tmp_path_factory.mktemp("components") / "data"
    with ExitStack() as stack:
        site = stack.enter_context(Site(pages))
        components = {
            "ITEM_PIPELINES": named(Reshapes),
            "SPIDER_MIDDLEWARES": named(Filters),
            "DOWNLOADER_MIDDLEWARES": named(Rewrites),
        }
        done = crawl(data, site, EXTENSIONS=named(Listens), TEST_SITE=site.origin, **components)
        titles = {url.removeprefix(site.origin): row["title"] for url, row in done.pages.items()}
        outcomes = {
            path: done.outcome(site.url(path))
            for path in [*pages, "/sneaky"]
            if path in site.paths or path in ("/ignored", "/endless", "/sneaky")
            if path not in ("/real", "/own")
        }
        site.log.clear()
        crawl(data, **components)
        next_run = set(site.paths)
        del site.pages["/real"]
        last = crawl(data, mode="refresh", **components)
        yield SimpleNamespace(
            site=site,
            output=done.output,
            titles=titles,
            outcomes=outcomes,
            next_run=next_run,
            last=last,
        )


def test_a_pipeline_may_return_a_dict(web):
    assert (web.titles["/dict"], web.titles["/small-dict"]) == ("from a dict", "small")
    assert web.last.pages[web.site.url("/dict")]["text"] == prose("dict")


def test_a_url_is_done_only_if_it_was_stored_or_dropped_on_purpose(web):
    assert [web.outcomes[path] for path in ("/nothing", "/raises")] == ["failed"] * 2
    assert [web.outcomes[path] for path in ("/filtered", "/ignored", "/endless")] == ["dropped"] * 3
    assert web.next_run == {"/nothing", "/raises"}
    assert f"{len(web.titles)} pages stored" in web.output


def test_a_spider_middleware_may_filter_a_page_or_ask_again(web):
    assert "/filtered" not in web.titles
    assert (web.titles["/behind-filtered"], web.titles["/twice"]) == (
        "behind-filtered",
        "second try",
    )


def test_a_downloader_middleware_may_return_a_request(web):
    assert (web.titles["/real"], web.titles["/signed"]) == ("real", "signed")
    assert "/alias" not in web.titles
    assert "/real" not in web.last.paths(web.site)


def test_robots_txt_holds_for_a_middlewares_request(web):
    assert web.outcomes["/sneaky"] == "forbidden"
    assert "/banned" not in web.titles


def test_a_changed_status_or_header_counts(web):
    assert "/mended" in web.titles
    assert web.outcomes["/withheld"] == "noindex"


def test_an_extension_hears_the_signals_and_may_add_requests(web):
    said = json.loads(next(line for line in web.output.splitlines() if line.startswith('{"heard')))
    assert said == {"heard": sorted(SIGNALS), "own": [200], "reason": "finished"}
    assert web.titles["/late"] == "late"
    assert "/own" not in web.titles


class SignsRequests(FrontierDownloader):
    def fetch(self, request, spider=None):
        request.headers["X-Token"] = "1"
        return super().fetch(request)


def test_a_downloaders_own_fetch_and_concurrent_items_take_effect(tmp_path):
    pages = {"/": lambda asked: page("signed") if asked.headers["X-Token"] else status(401)}
    with Site(pages) as site:
        own = f"{__name__}.SignsRequests"
        done = crawl(tmp_path / "data", site, DOWNLOADER=own, CONCURRENT_ITEMS=2)
    assert [row["title"] for row in done.rows] == ["signed"]


def test_redirects_can_be_turned_off(tmp_path):
    refresh = page("refresh", head='<meta http-equiv="refresh" content="0; url=/b">')
    pages = {"/": page("home", "/moved", "/refresh"), "/moved": redirect("/a"), "/refresh": refresh}
    with Site(pages, page("target")) as site:
        done = crawl(tmp_path / "data", site, REDIRECT_ENABLED=0, METAREFRESH_ENABLED=0)
    assert done.paths(site) == {"/", "/refresh"}


class AlwaysRaises:
    def process_spider_input(self, response):
        if "/page/" in response.url:
            raise RuntimeError("broken on purpose")


def test_errors_can_close_the_spider_and_lose_no_page(tmp_path):
    with Site(tree(30)) as site:
        broken = {"SPIDER_MIDDLEWARES": named(AlwaysRaises), "CONCURRENT_REQUESTS": 1}
        assert (
            "closespider_errorcount"
            in crawl(tmp_path / "data", site, CLOSESPIDER_ERRORCOUNT=2, **broken).output
        )
        assert len(crawl(tmp_path / "data").pages) == 30


class Objects:
    def process_item(self, item):
        if item.title == "closes":
            raise CloseSpider("on purpose")
        if item.title == "dropped":
            raise DropItem("unwanted")
        if item.title == "mistyped":
            item.title = ["a list"]
        return item


class Closes:
    def process_spider_input(self, response):
        if response.url.endswith("/closes"):
            raise CloseSpider("enough")


def test_no_component_loses_a_page_for_good(tmp_path):
    names = ["closes", "dropped", "mistyped", "well"]
    pages = {f"/{name}": page(name) for name in names}
    with Site({"/": page("home", *pages), **pages}) as site:
        first = crawl(tmp_path, site, ITEM_PIPELINES=named(Objects))
        assert first.paths(site) == {"/", "/well"}
        assert site.paths.count("/closes") == 1
        assert "title can't be stored" in first.last_fetch(site.url("/mistyped"))["detail"]
        assert "/closes" not in crawl(tmp_path, SPIDER_MIDDLEWARES=named(Closes)).paths(site)
        assert crawl(tmp_path).paths(site) == {"/", "/well", "/closes", "/mistyped"}
        assert crawl(tmp_path, mode="refresh").paths(site) == {"/", *pages}
