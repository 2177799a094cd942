"""DEPTH_LIMIT counts the shortest path to a page, whichever path the crawl took first."""

from tests.support.crawling import crawl, wait_until
from tests.support.web import Site, page, status


def test_a_page_that_is_first_reached_by_a_long_path_loses_no_links(tmp_path):
    def after_the_long_path(asked):
        wait_until(lambda: site.asked("/hub"))
        return page("slow", site.url("/hub"))

    links = {"/": "/a", "/a": "/b", "/b": "/hub", "/hub": "/c", "/c": "/d", "/d": "/too-deep"}
    pages = {path: page(path, target) for path, target in links.items()}
    with Site(pages) as site, Site({"/": after_the_long_path}) as slow:
        done = crawl(tmp_path / "data", site, slow, DEPTH_LIMIT=3)
    assert done.paths(site) == links.keys()
    assert site.paths == list(links)


def test_a_crawl_that_stores_nothing_still_ends(tmp_path):
    with Site({"/": status(404)}) as site:
        assert not crawl(tmp_path / "data", site, DEPTH_LIMIT=1, status=1).pages
