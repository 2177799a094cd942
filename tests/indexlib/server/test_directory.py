"""Which sites the directory lists."""

import asyncio

import pytest

from indexlib.server.directory import Directory
from indexlib.server.sites import SAMPLE_PAGES, Site
from tests.support.corpora import add, command, page, prose


@pytest.mark.parametrize("names_seeds", [True, False])
def test_a_site_stays_while_it_has_pages(tmp_path, capsys, names_seeds):
    def site(host, pages, **front):
        url = f"http://{host}/docs/"
        place = {"category": host[0].upper(), "seed": url + "start.html" if names_seeds else None}
        rows = [page(f"{url}{n}", prose(f"{host}{n}", 30), depth=1, **place) for n in range(pages)]
        return [page(url + "start.html", title="Front", depth=0, **place, **front), *rows]

    def listed():
        asyncio.run(directory.refresh(version=1, timeout=60))
        return directory.categories(None, "")

    add(tmp_path, *site("a.test", 2, noindex=True), *site("c.test", 0, noindex=True))
    add(tmp_path, *site("b.test", SAMPLE_PAGES + 1, description="About"))
    directory = Directory(str(tmp_path))
    bare = {
        name: [Site(f"http://{h}/docs/", f"{h}/docs", "", name)]
        for name, h in (("A", "a.test"), ("B", "b.test"))
    }
    whole = bare | {"B": [Site("http://b.test/docs/start.html", "Front", "About", "B")]}
    assert listed() == whole

    command(capsys, tmp_path, "remove", "http://b.test/docs/start.html")
    assert directory.categories(None, "") == bare == listed()
    command(capsys, tmp_path, "remove", "--prefix", "http://b.test/")
    assert directory.categories(None, "") == {"A": bare["A"]} == listed()
    command(capsys, tmp_path, "restore", "--prefix", "http://b.test/")
    assert listed() == bare
