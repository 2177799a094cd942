"""Scrapy's other commands, and spiders of a user's own."""

import json
import os
from types import SimpleNamespace

import pytest

from tests.support.crawling import Crawl
from tests.support.fake_dns import fake_dns
from tests.support.web import InTurn, Site, page, redirect, status

ROBOTS = "User-agent: *\nDisallow: /secret"
SPIDERS = """
import os
import scrapy
from crawler.spiders.web import WebSpider

class Manual(WebSpider):
    name = "manual"
    start_urls = [os.environ["START"]]
    custom_settings = {"USER_AGENT": "Manual/1"}
    shelf = None

    async def parse(self, response):
        pages = await super().parse(response)
        for page in pages:
            page.title = self.shelf
        return pages

class Narrow(WebSpider):
    name = "narrow"
    start_urls = [os.environ["START"]]
    allowed_domains = ["elsewhere.test"]

class Own(scrapy.Spider):
    name = "own"
    start_urls = [os.environ["START"]]

    def parse(self, response):
        yield {"url": response.url, "body": response.body}
        yield {"heading": response.css("title::text").get()}
        yield from response.follow_all(css="a")
"""


@pytest.fixture
def web(tmp_path):
    (tmp_path / "mine.py").write_text(SPIDERS)
    (tmp_path / "local.html").write_text(page("local"))
    links = ("/secret", "/moved", "/flaky", (tmp_path / "local.html").as_uri())
    with Site({"/there": page("there")}) as other:
        pages = {
            "/robots.txt": ROBOTS,
            "/": page("home", *links),
            "/moved": redirect(other.url("/there")),
            "/flaky": InTurn(status(503), page("flaky")),
        }
        with Site(pages) as site:
            environment = {"PYTHONPATH": os.fspath(tmp_path), "START": site.url()}

            def scrapy(*command, status=0, **given):
                data = tmp_path / "data"
                return Crawl(data, command=command, environment=environment, **given).wait(status)

            yield SimpleNamespace(site=site, other=other, scrapy=scrapy)


def test_a_plain_spider_gets_scrapys_ways_and_our_safety(web, tmp_path):
    credentials = json.dumps({web.site.origin: {"headers": {"X-Key": "hush"}}})
    feed = tmp_path / "out.jsonl"
    done = web.scrapy(
        "runspider", str(tmp_path / "mine.py"), "-o", str(feed), HOST_CREDENTIALS=credentials
    )
    assert set(done.pages) == {web.site.url(), web.site.url("/flaky"), web.other.url("/there")}
    assert done.pages[web.site.url()]["title"] == "home"
    assert {"heading": "there"} in map(json.loads, feed.read_text().splitlines())
    assert not web.site.asked("/secret")
    assert {asked.headers["X-Key"] for asked in web.site.log} == {"hush"}
    assert {asked.headers["X-Key"] for asked in web.other.log} == {None}
    assert [path.name for path in done.data.iterdir()] == ["corpus"]


def test_a_subclass_of_the_web_spider_uses_the_frontier(web):
    done = web.scrapy("crawl", "manual", SPIDER_MODULES="mine", shelf="top")
    assert done.pages[web.site.url()]["title"] == "top"
    assert done.outcome(web.site.url("/secret")) == "forbidden"
    assert {asked.headers["User-Agent"] for asked in web.site.log} == {"Manual/1"}


def test_a_subclass_keeps_to_its_allowed_domains(web):
    done = web.scrapy("crawl", "narrow", SPIDER_MODULES="mine")
    assert done.outcome(web.site.url()) == "dropped"
    assert not web.site.log


def test_the_shell_and_fetch_obey_robots_txt_and_store_nothing(web):
    code = "response.css('title::text').getall()"
    assert "['there']" in web.scrapy("shell", web.site.url("/moved"), "-c", code).output
    assert "<title>home" in web.scrapy("fetch", "--spider", "web", web.site.url()).output
    refused = web.scrapy("fetch", web.site.url("/secret"), status=1)
    assert "robots.txt forbids it" in refused.output
    assert not refused.data.exists()


def test_nothing_is_fetched_while_robots_txt_fails(web):
    with Site({"/robots.txt": status(503), "/": page("home")}) as site:
        assert "HTTP 503" in web.scrapy("fetch", site.url(), status=1).output
    assert not site.asked("/")


def test_a_public_site_does_not_lead_a_plain_spider_to_a_private_address(web, tmp_path):
    with Site({"/": page("public", web.other.url("/there"))}) as site:
        start = site.url().replace("127.0.0.1", "public.test")
        given = fake_dns(public="93.184.216.34")
        given["environment"] |= {"PYTHONPATH": str(tmp_path), "START": start}
        done = Crawl(tmp_path / "data", command=["crawl", "own"], SPIDER_MODULES="mine", **given)
        assert set(done.wait().pages) == {start}
    assert not web.other.log
