"""Where seeds may lead. Names and addresses are invented, and all connections go to loopback."""

import asyncio
from contextlib import ExitStack

import pytest

from crawler.policy.addresses import AddressRule
from crawler.policy.provenance import Provenance
from crawler.protocols import resolving
from crawler.protocols.context import RequestContext
from crawler.protocols.errors import PrivateAddressError
from tests.support.crawling import crawl
from tests.support.fake_dns import fake_dns
from tests.support.web import Site, page, redirect

PUBLIC, PRIVATE, LINK_LOCAL = "93.184.216.34", "10.0.0.5", "169.254.1.1"


@pytest.fixture
def host():
    """Starts a site whose URLs have the given name."""
    with ExitStack() as stack:

        def start(name, pages=None):
            site = stack.enter_context(Site(pages))
            site.origin = f"http://{name}.test:{site.port}"
            return site

        yield start


@pytest.mark.parametrize("scope", ["prefix", "domain", "web"])
def test_a_public_seed_leads_to_no_private_address(tmp_path, host, scope):
    inside = host("inside.site", {"/": page("inside")})
    feed = f'<link rel="alternate" type="application/rss+xml" href="{inside.url("/feed")}">'
    linking = {
        "/": page("public", inside.url("/linked"), "/away", head=feed),
        "/away": redirect(inside.url()),
        "/robots.txt": f"Sitemap: {inside.url('/map.xml')}\nSitemap: /moved.xml",
        "/moved.xml": redirect(inside.url("/moved.xml")),
    }
    seeds = [
        host("www.site", linking),
        host("www.site", {"/": redirect(inside.url("/landing"), 301)}),
        host("www.site", {"/robots.txt": redirect(inside.url("/robots.txt"))}),
        host("intranet", {"/": page("intranet")}),
    ]
    dns = fake_dns(www_site=PUBLIC, inside_site=PRIVATE, intranet=PRIVATE)
    done = crawl(tmp_path / "data", *seeds, scope=scope, **dns)
    assert inside.log == []
    assert set(done.pages) == {seeds[0].url(), seeds[3].url()}
    assert done.outcome(inside.url("/landing")) == "private address"
    assert "PRIVATE_HOSTS" in done.output


def test_a_public_seed_opens_no_further_folder_of_a_private_seeds_site(tmp_path, host):
    wiki = host("wiki", {"/docs/": page("docs"), "/admin/": page("admin")})
    public = host("www", {"/": redirect(wiki.url("/admin/"), 301)})
    done = crawl(
        tmp_path / "data", wiki.url("/docs/"), public, **fake_dns(wiki=PRIVATE, www=PUBLIC)
    )
    assert wiki.paths == ["/docs/"]
    assert set(done.pages) == {wiki.url("/docs/")}


def test_an_intranet_seed_leads_to_its_redirects_and_subdomains_in_every_run(tmp_path, host):
    team, link_local = host("team.corp", {"/": page("team")}), host("meta.corp")
    moved = host("wiki.new", {"/": page("moved", team.url(), link_local.url())})
    seed = host("www.corp", {"/": redirect(moved.url(), 301)})
    dns = fake_dns(www_corp=PRIVATE, wiki_new=PRIVATE, team_corp=PRIVATE, meta_corp=LINK_LOCAL)
    assert set(crawl(tmp_path / "data", seed, scope="domain", **dns).pages) == {
        moved.url(),
        team.url(),
    }
    crawl(tmp_path / "data", mode="refresh", **dns)
    assert (moved.paths, team.paths, link_local.log) == (["/", "/"], ["/", "/"], [])


def test_a_public_name_cannot_turn_private_later(tmp_path, host):
    site = host("www", {"/": page("first", "/next"), "/next": page("next")})
    done = crawl(tmp_path / "data", site, **fake_dns(www=[PUBLIC, PUBLIC, PRIVATE]))
    assert done.outcome(site.url("/next")) == "private address"
    crawl(tmp_path / "data", site, status=None, **fake_dns(www=PRIVATE))
    assert site.paths == ["/"]
    allowed = crawl(tmp_path / "data", PRIVATE_HOSTS="www.test", **fake_dns(www=PRIVATE))
    assert allowed.paths(site) == {"/", "/next"}


@pytest.mark.parametrize(
    ("seed", "host", "approved"),
    [
        ("public", "both", [PUBLIC]),
        ("both", "both", [PUBLIC, PRIVATE]),
        ("both", "private", []),
        ("unknown", "private", []),
        ("private", "127.0.0.1", []),
        ("127.0.0.1", "private", [PRIVATE]),
        ("127.0.0.1", "::ffff:169.254.1.1", []),
        ("private", "100.100.100.200", []),
        ("link-local", "link-local", []),
        (LINK_LOCAL, LINK_LOCAL, [LINK_LOCAL]),
        (LINK_LOCAL, "169.254.1.2", []),
    ],
)
def test_the_addresses_that_a_seed_may_lead_to(monkeypatch, seed, host, approved):
    async def resolve(name):
        names = {"public": [PUBLIC], "private": [PRIVATE], "link-local": [LINK_LOCAL]}
        return (names | {"both": [PUBLIC, PRIVATE]}).get(name, [])

    monkeypatch.setattr(resolving, "resolve", resolve)
    check = resolving.AddressCheck(AddressRule())
    context = RequestContext(Provenance(), [f"http://{seed}/"])
    if approved:
        assert asyncio.run(check.approved(host, context)) == approved
    else:
        with pytest.raises(PrivateAddressError):
            asyncio.run(check.approved(host, context))
        if host != seed:
            with pytest.raises(PrivateAddressError):
                asyncio.run(check.check_for_proxy(host, context))
