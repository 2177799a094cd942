"""The pure rules. No address here is ever contacted."""

import base64
import json
from datetime import datetime

import pytest

from crawler.policy.addresses import AddressRule
from crawler.policy.hours import CrawlHours
from crawler.policy.politeness import REST, Pace, Politeness, retry_after
from crawler.policy.robots import MAX_BYTES, Robots
from crawler.policy.traps import endless_shape
from indexlib.sources.model import Source
from indexlib.sources.ownership import SourceMap
from indexlib.sources.scope import Folders
from pipelines.robot_name import product_token


@pytest.mark.parametrize(
    ("kind", "seed", "inside", "outside"),
    [
        ("prefix", "http://a.org/docs", "http://a.org/docs/x", "http://a.org/docs2/"),
        ("prefix", "http://a.org/docs/a.html", "https://a.org/docs?p=1", "http://a.org/a.html"),
        ("prefix", "http://a.org/3.11", "http://a.org/3.11/x", "http://a.org/3.12/x"),
        ("prefix", "http://a.org:81/", "http://a.org:81/x", "http://a.org/x"),
        ("host", "http://a.org/docs/", "http://a.org/x", "http://www.a.org/docs/"),
        ("domain", "http://www.a.co.uk/", "http://shop.a.co.uk/", "http://b.co.uk/"),
        ("domain", "http://a.github.io/", "http://a.github.io/x", "http://b.github.io/"),
        ("domain", "http://x.site.test/", "http://y.site.test/", "http://notsite.test/"),
        ("domain", "http://127.0.0.1/", "http://127.0.0.1/x", "http://127.1.0.1/"),
        ("web", "http://a.org/", "https://b.org/", "file:///x"),
        ("web", "file:///srv/docs/", "file:///srv/docs/x", "file:///srv/x"),
    ],
)
def test_scope(kind, seed, inside, outside):
    scope = SourceMap([Source(name="a", seeds=(seed,), scope=kind)])
    assert scope.refusal(inside) is None
    assert scope.refusal(outside)


def test_the_closest_of_many_folders_is_found_without_going_through_them():
    class Unlisted(dict):
        def __iter__(self):
            raise AssertionError("the folders were scanned")

    folders = Folders((f"http://a.org/{n % 10}/{n}/", n) for n in range(1000))
    folders.add("http://a.org/7/", "top")
    folders._by_place = {place: Unlisted(each) for place, each in folders._by_place.items()}
    paths = ["/7/77/a/b?c=/d", "/7/77", "/7/771/", "/8/"]
    assert [folders.closest(f"https://a.org{path}") for path in paths] == [77, 77, "top", None]


def test_deny_wins_over_allow():
    scope = SourceMap(
        [Source(name="a", seeds=("http://a.org/",), allow=("/docs/",), deny=(r"\.pdf$",))]
    )
    assert scope.refusal("http://a.org/docs/a") is None
    assert "deny" in scope.refusal("http://a.org/docs/a.pdf")
    assert "allow" in scope.refusal("http://a.org/a")


@pytest.mark.parametrize(
    "address",
    [
        *("127.0.0.2", "10.1.2.3", "172.16.0.1", "192.168.1.1", "169.254.1.1", "100.64.0.1"),
        *("0.0.0.0", "224.0.0.1", "::1", "::", "fe80::1%eth0", "fd00::1", "fec0::1"),
        *("::ffff:10.0.0.1", "64:ff9b::7f00:1", "2002:a00:1::"),
    ],
)
def test_a_private_address_is_allowed_only_for_a_named_host(address):
    rule = AddressRule(["Wiki.Corp"])
    assert not rule.allows("other.example", address)
    assert rule.allows("wiki.corp", address)


def test_public_addresses_and_named_networks_are_allowed():
    rule = AddressRule(["10.1.0.0/16"])
    assert all(rule.allows("a.example", a) for a in ("93.184.216.34", "2606:2800::1", "10.1.2.3"))
    assert not rule.allows("a.example", "10.2.0.1")


@pytest.mark.parametrize(
    ("text", "is_allowed"),
    [
        ("User-agent: *\nDisallow: /\nAllow: /a/", True),
        ("User-agent: *\nAllow: /a\nDisallow: /a/b$", False),
        ("User-agent: *\nDisallow: /a/b\nAllow: /a/b", True),
        ("User-agent: fresh\nDisallow: /", True),
        ("User-agent: FRESHDEX/2.0\rDisallow: /a", False),
        ("User-agent: x\nUser-agent: freshdex\nSitemap: /s\n\nDisallow: /a", False),
        (
            "User-agent: freshdex\nAllow: /z\nUser-agent: freshdex\nDisallow: /a",
            False,
        ),
        ("User-agent: *\nDisallow: /\nUser-agent: freshdex\nDisallow:", True),
        ("Disallow: /", True),
        ("User-agent: freshdex\nCrawl-delay: 1\nUser-agent: x\nDisallow: /a", False),
        ("User-agent: *\nHost: a.org\nUser-agent: x\nDisallow: /a", False),
        ("User-agent: *\nDisallow:\nCrawl-delay: 1\nUser-agent: x\nDisallow: /a", True),
        ("<html>Not found</html>", True),
    ],
)
def test_robots_groups_and_precedence(text, is_allowed):
    assert Robots.parse(text.encode(), "Freshdex").allows("http://a.org/a/b") is is_allowed


@pytest.mark.parametrize(
    ("rules", "path"),
    [
        ("Disallow: /go?a=https://b", "/go?a=https://b/c"),
        ("Disallow: /go?a=https://b", "/go?a=https%3A%2F%2Fb"),
        ("Disallow: /go?a=https%3A%2F%2Fb", "/go?a=https://b"),
        ("Disallow: /*=https://", "/go?a=https%3a%2f%2fb"),
        ("Disallow: /a-%2A.html", "/a-*.html"),
        ("Disallow: /*a*a$", "/a-a-a"),
        ("Disallow: //a", "//a/b"),
        ("Disallow: /caf%E9", "/caf%e9"),
        ("Disallow: /*?ab\nAllow: /*?&", "/?ab?&"),
        ("Disallow: /*abcd\nAllow: /*?:", "/abcd?:"),
        ("Disallow: private/", "/private/a"),
        ("Disallow: https://a.org/private/", "/private/a"),
    ],
)
def test_a_rule_forbids_a_path_however_the_two_are_spelt(rules, path):
    robots = Robots.parse(f"User-agent: *\n{rules}".encode(), "Freshdex")
    assert not robots.allows(f"http://a.org{path}")
    assert robots.allows("http://a.org/a")


def test_the_longest_crawl_delay_of_a_group_holds():
    text = b"User-agent: *\nCrawl-delay: 2.5s\nUser-agent: x\nCrawl-delay: 1\nCrawl-delay: nan"
    assert Robots.parse(text, "Freshdex").crawl_delay == 2.5


def test_a_rule_cut_short_by_the_size_limit_is_dropped():
    start, rule = b"User-agent: *\nDisallow: /a\n", b"\nAllow: /a"
    body = start + b"#" * (MAX_BYTES - len(start + rule)) + rule + b"/public\n"
    assert not Robots.parse(body, "Freshdex").allows("http://a.org/a")


@pytest.mark.parametrize("agent", ["My-Bot/1.0 (+x)", "Mozilla/5.0 (compatible; My-Bot/2; +x)"])
def test_the_product_token(agent):
    assert product_token(agent) == "My-Bot"


def test_the_public_robots_cases(public_data):
    lines = (public_data / "robots" / "cases.jsonl").read_text().splitlines()
    cases = [case for case in map(json.loads, lines) if case["kind"] == "standard"]
    misses = [
        case
        for case in cases
        if Robots.parse(base64.b64decode(case["robots_b64"]), case["agent"]).allows(case["url"])
        != case["allowed"]
    ]
    assert (len(cases), len(misses)) == (378, 7)
    # In each the set, which is older than RFC 9309, departs from it: see docs/crawling.md.
    assert all(c["url"].endswith("/robots.txt") or "non-ascii" in c["source"] for c in misses)


def test_slow_answers_and_overload_lengthen_the_delay_and_good_ones_shorten_it():
    polite = Politeness(least_delay=0.5)
    assert polite.delay(Pace().answered(0.1)) == 0.5
    assert polite.delay(Pace().answered(4)) == 4
    pace = Pace().overloaded(now=0).overloaded(now=1)
    assert polite.delay(pace) == 1
    for _ in range(10):
        pace = Pace.decode(pace.answered(0.1).encode())
    assert polite.delay(pace) == 0.5


def test_a_host_that_stays_silent_is_left_until_the_next_run_or_a_rest():
    pace = Pace()
    for _ in range(8):
        assert pace.reason_to_postpone(100, run_started_at=0) is None
        pace = pace.silent(now=100)
    assert pace.reason_to_postpone(101, run_started_at=0)
    assert pace.reason_to_postpone(102, run_started_at=101) is None
    assert pace.reason_to_postpone(101 + REST, run_started_at=0) is None


@pytest.mark.parametrize(
    ("header", "seconds"),
    [("2", 2), ("Thu, 01 Jan 1970 00:01:00 GMT", 50), ("1e99", 86_400), ("nan", 0), ("soon", 0)],
)
def test_retry_after(header, seconds):
    assert retry_after(header, now=10) == seconds


@pytest.mark.parametrize(("hour", "hours_left"), [(21, 0), (0, 0), (5, 0), (6, 15), (20, 1)])
def test_crawl_hours_span_midnight(hour, hours_left):
    assert (
        CrawlHours.parse("21:00 to 06:00").opens_in(datetime(2030, 1, 1, hour)) == hours_left * 3600
    )


@pytest.mark.parametrize("path", ["/a/a/a/a", "/a/b" * 4, "/?p=1" + "&q=2" * 4 + "&", "/1/2" * 17])
def test_endless_shapes(path):
    assert endless_shape(f"http://a.org{path}", after_barren=True)
    assert endless_shape(f"http://a.org{path}", after_barren=False) is None
    assert endless_shape(f"http://a.org{path * 5}", after_barren=False)


@pytest.mark.parametrize(
    "path", ["/std/std/std/x", "/0/0/0/0/7", "/a/aa/aaa/aaaa", "/?t=1&t=2&t=3&t=4"]
)
def test_honest_shapes(path):
    assert endless_shape(f"http://a.org{path}", after_barren=True) is None
