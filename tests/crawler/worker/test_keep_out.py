"""robots.txt, robots meta tags and politeness, against real servers in one crawl."""

import time
from contextlib import ExitStack
from email.utils import formatdate
from types import SimpleNamespace

import pytest

from tests.support.crawling import crawl
from tests.support.web import Answer, HangUp, InTurn, Site, page, redirect, slow, status, tree

BAN = "User-agent: *\nDisallow: /secret\n"


def guarded(robots, **more):
    pages = {
        "/": page("home", "/open", "/secret"),
        "/open": page("open"),
        "/secret": page("secret"),
    }
    return Site({"/robots.txt": robots, **pages, **more})


def redirect_chain(length):
    chain = {f"/r{n}": redirect(f"/r{n + 1}") for n in range(1, length)}
    return guarded(redirect("/r1"), **chain, **{f"/r{length}": BAN})


def later_by_date(asked):
    return status(503, Retry_After=formatdate(time.time() + 2, usegmt=True))


def make_sites():
    patterns = "User-agent: *\nDisallow: /*q=\nDisallow: /%D0%AF:\n"
    nofollow = '<p>text</p><a rel="ugc NOFOLLOW" href="/secret">a</a> <a href="/open">b</a>'
    return {
        "bom": guarded(b"\xef\xbb\xbf" + BAN.encode()),
        "latin1": guarded(b"# caf\xe9\n" + BAN.encode()),
        "long": guarded("# padding\n" * 52_000 + BAN + "# more\n" * 200_000),
        "five_redirects": redirect_chain(5),
        "flaky": guarded(InTurn(status(500), BAN)),
        "six_redirects": redirect_chain(6),
        "absent": guarded(status(404)),
        "denied": guarded(status(403)),
        "own_group": guarded("User-agent: *\nDisallow: /\n\nUser-agent: freshdex\nAllow: /\n"),
        "unavailable": guarded(status(503)),
        "unreachable": guarded(HangUp()),
        "patterns": guarded(patterns, **{"/": page("home", "/?q=1", "/%D0%AF:x", "/Я:y", "/open")}),
        "ten_seeds": Site({"/robots.txt": slow(1, "User-agent: *\nDisallow: /\n")}),
        "detour": guarded(BAN, **{"/open": redirect("/secret")}),
        "crawl_delay": Site({"/robots.txt": "User-agent: *\nCrawl-delay: 0.4\n", **tree(4)}),
        "endless_delay": Site({"/robots.txt": "User-agent: *\nCrawl-delay: 9999\n", **tree(1)}),
        "busy": Site({"/": InTurn(status(429, Retry_After="2"), page("busy"))}),
        "busy_by_date": Site({"/": InTurn(later_by_date, page("busy by date"))}),
        "busy_for_an_hour": Site({"/": page("hour", "/a"), "/a": status(503, Retry_After="3600")}),
        "overloaded": Site({"/": status(503)}),
        "directives": Site(
            {
                "/": page("directives", "/meta", "/header", "/nofollow", "/rel"),
                "/meta": page("m", "/from-meta", head='<META NAME="ROBOTS" CONTENT="NOINDEX">'),
                "/header": Answer(page("h", "/secret"), headers={"X-Robots-Tag": "none"}),
                "/nofollow": page("n", "/secret", head='<meta name="robots" content="nofollow">'),
                "/rel": nofollow,
                "/from-meta": page("from meta"),
                "/open": page("open"),
            }
        ),
    }


@pytest.fixture(scope="module")
def web(tmp_path_factory):
    with ExitStack() as stack:
        sites = {name: stack.enter_context(site) for name, site in make_sites().items()}
        seeds = [*sites.values(), *(sites["ten_seeds"].url(f"/{n}") for n in range(10))]
        done = crawl(tmp_path_factory.mktemp("keep-out") / "data", *seeds, CRAWL_DELAY_MAX=0.5)
        yield SimpleNamespace(crawl=done, sites=sites, **sites)


@pytest.mark.parametrize("name", ["bom", "latin1", "long", "five_redirects", "flaky"])
def test_the_rules_hold_however_the_file_arrives(web, name):
    site = web.sites[name]
    assert web.crawl.paths(site) == {"/", "/open"}
    assert not site.asked("/secret")
    assert web.crawl.outcome(site.url("/secret")) == "forbidden"


@pytest.mark.parametrize("name", ["absent", "denied", "own_group", "six_redirects"])
def test_all_is_allowed_without_rules_for_us(web, name):
    assert web.crawl.paths(web.sites[name]) == {"/", "/open", "/secret"}


@pytest.mark.parametrize("name", ["unavailable", "unreachable"])
def test_nothing_is_fetched_while_the_file_cannot_be_read(web, name):
    site = web.sites[name]
    assert [asked.path for asked in site.log] == ["/robots.txt"] * 3
    assert web.crawl.outcome(site.url()) == "postponed"


def test_wildcards_and_escapes_match(web):
    assert sorted(web.patterns.paths) == ["/", "/open"]


def test_no_seed_slips_past_a_slow_file(web):
    assert [asked.path for asked in web.ten_seeds.log] == ["/robots.txt"]


def test_a_redirect_is_no_way_around_the_rules(web):
    assert not web.detour.asked("/secret")


def test_crawl_delay_holds_from_the_first_request(web):
    assert len(web.crawl.paths(web.crawl_delay)) == 4
    assert min(web.crawl_delay.gaps) >= 0.4


def test_crawl_delay_is_capped(web):
    assert web.crawl.paths(web.endless_delay) == {"/"}
    assert min(web.endless_delay.gaps) >= 0.5


@pytest.mark.parametrize(("name", "seconds"), [("busy", 2), ("busy_by_date", 1)])
def test_retry_after_is_waited_out(web, name, seconds):
    site = web.sites[name]
    refused, after = site.log[1:3]
    assert after.at - refused.at >= seconds
    assert web.crawl.paths(site) == {"/"}


def test_a_long_retry_after_is_left_for_the_next_run(web):
    assert len(web.busy_for_an_hour.asked("/a")) == 1
    assert web.crawl.outcome(web.busy_for_an_hour.url("/a")) == "postponed"


def test_an_overloaded_host_is_tried_a_few_times_with_pauses(web):
    first, second, third = web.overloaded.asked("/")
    assert second.at - first.at >= 0.25
    assert third.at - second.at >= 0.4
    assert web.crawl.outcome(web.overloaded.url()) == "failed"


def test_meta_tags_headers_and_rel_are_obeyed(web):
    assert web.crawl.paths(web.directives) == {"/", "/nofollow", "/rel", "/from-meta", "/open"}
    assert not web.directives.asked("/secret")


def test_the_accounts_add_up_to_what_the_servers_saw(web):
    rows = web.crawl.fetches
    robots = sum(row["kind"] == "robots" for row in rows)
    others = [row for row in rows if row["kind"] != "robots"]
    retries = sum(row["attempt"] > 0 and row["requested"] for row in others)
    excluded = sum(not row["requested"] for row in others)
    taken = len(others) - retries
    assert min(robots, retries, excluded) > 0
    assert taken + robots + retries - excluded == sum(len(s.log) for s in web.sites.values())


def test_the_default_crawl_is_polite_and_names_itself(tmp_path):
    with Site(tree(2)) as site:
        crawl(tmp_path / "data", site, DOWNLOAD_DELAY=None, AUTOTHROTTLE_ENABLED=None)
    assert min(site.gaps) >= 0.5
    assert all(asked.headers["User-Agent"].startswith("Freshdex/") for asked in site.log)


def test_a_delay_holds_where_the_last_run_had_none(tmp_path):
    with Site(tree(12)) as site:
        crawl(tmp_path / "data", site)
        site.log.clear()
        crawl(tmp_path / "data", mode="refresh", DOWNLOAD_DELAY=0.05)
    assert len(site.paths) == 12
    assert min(site.gaps) >= 0.05


def test_nothing_is_sent_outside_the_crawl_hours(tmp_path):
    hour = time.localtime().tm_hour
    with Site(tree(2)) as site:
        hours = f"{(hour + 2) % 24}:00-{(hour + 3) % 24}:00"
        done = crawl(tmp_path / "data", site, CRAWL_HOURS=hours, CLOSESPIDER_TIMEOUT=0.6)
    assert site.log == []
    assert "Still queued: 1" in done.output


def test_rules_are_read_again_when_they_have_expired(tmp_path):
    with guarded(InTurn("", BAN)) as site:
        site.pages["/"] = slow(0.3, site.pages["/"])
        done = crawl(tmp_path / "data", site, ROBOTSTXT_CACHE_SECONDS=0.2, GUESS_SITEMAP=0)
    assert done.paths(site) == {"/", "/open"}
