"""Sitemaps on a host outside the scope, such as a CDN."""

import shutil

import pytest

from tests.support.crawling import crawl
from tests.support.web import Site, page, redirect


def sitemap(*urls, root="urlset", entry="url"):
    entries = "".join(f"<{entry}><loc>{url}</loc></{entry}>" for url in urls)
    return f'<?xml version="1.0"?><{root}>{entries}</{root}>'


def index(*urls):
    return sitemap(*urls, root="sitemapindex", entry="sitemap")


@pytest.fixture
def sites():
    def any_page(asked):
        return page(asked.path)

    with Site(otherwise=any_page) as a, Site(otherwise=any_page) as b, Site() as cdn:
        yield a, b, cdn


def test_it_is_read_under_its_hosts_rules_for_the_naming_hosts_urls(tmp_path, sites):
    a, b, cdn = sites
    a.pages["/robots.txt"] = f"Sitemap: {cdn.url('/index.xml')}\nSitemap: /own.xml"
    a.pages["/own.xml"] = redirect(cdn.url("/own.xml"))
    b.pages["/robots.txt"] = "User-agent: *\nDisallow:"
    cdn.pages |= {
        "/robots.txt": "User-agent: *\nDisallow: /closed\nSitemap: /of-the-cdn.xml",
        "/index.xml": index(cdn.url("/old.xml"), cdn.url("/closed.xml")),
        "/old.xml": redirect("/part.xml"),
        "/part.xml": sitemap(a.url("/listed"), b.url("/of-b"), cdn.url("/of-the-cdn")),
        "/own.xml": sitemap(a.url("/redirected")),
    }
    done = crawl(tmp_path / "data", a, b)
    assert set(done.pages) == {a.url(), a.url("/listed"), a.url("/redirected"), b.url()}
    assert sorted(cdn.paths) == ["/index.xml", "/old.xml", "/own.xml", "/part.xml"]

    cdn.pages["/part.xml"] = sitemap(a.url("/listed"), a.url("/new"), b.url("/of-b"))
    done = crawl(tmp_path / "data", mode="refresh")
    assert "/new" in done.paths(a)
    assert done.paths(b) == {"/"}

    shutil.rmtree(tmp_path / "data" / "frontier")
    cdn.pages["/part.xml"] = sitemap(a.url("/newer"))
    assert "/newer" in crawl(tmp_path / "data", mode="refresh").paths(a)


def test_two_hosts_may_share_one(tmp_path, sites):
    a, b, cdn = sites
    a.pages["/robots.txt"] = b.pages["/robots.txt"] = f"Sitemap: {cdn.url('/index.xml')}"
    cdn.pages["/index.xml"] = index(cdn.url("/part.xml"))
    cdn.pages["/part.xml"] = sitemap(a.url("/of-a"), b.url("/of-b"))
    crawl(tmp_path / "data", a)
    done = crawl(tmp_path / "data", b)
    assert (done.paths(a), done.paths(b)) == ({"/", "/of-a"}, {"/", "/of-b"})
