import json
import re
import socket
from urllib.parse import urlsplit
from xml.etree import ElementTree

import pytest
from prometheus_client.parser import text_string_to_metric_families

import indexlib
from indexlib.urls import site_of
from tests.support.serving import ADMIN, eventually, freshdex


def test_the_answer_is_the_command_lines(world, server):
    served = server.get("/api/search", q="kite meadow", k=5, offset=2, match="any").json
    words = ["kite meadow", "-k", 5, "--offset", 2, "--match", "any", "--json"]
    printed = json.loads(freshdex("search", *words, "--data", world.data).stdout)
    assert len(served["hits"]) == 5
    assert served | {"took_ms": 0} == printed | {"took_ms": 0}


def test_highlights_count_code_points(server):
    (hit,) = server.get("/api/search", q="lighthouse").json["hits"]
    assert [hit["snippet"][start:end] for start, end in hit["highlights"]] == ["lighthouses"]


def test_facets_caps_and_context(world, server):
    answer = server.get("/api/search", q="kite", facets=1, exact_total="true", per_site=2).json
    assert answer["facets"]["site"] == {world.birds_site: 25, world.shop_site: 5}
    assert len(answer["hits"]) == 4
    visible = server.found("kite", hide_site=world.birds)
    assert len(visible) == 5 and all(url.startswith(world.shop) for url in visible)


@pytest.mark.parametrize(
    ("parameters", "named"),
    [
        ({}, "q"),
        ({"q": "  "}, "q"),
        ({"q": "a", "k": "ten"}, "k"),
        ({"q": "a", "k": "-1"}, "k"),
        ({"q": "a", "k": "9" * 5000}, "k"),
        ({"q": "a", "offset": "²"}, "offset"),
        ({"q": "a", "match": "some"}, "auto, all, any"),
        ({"q": "a", "facets": "maybe"}, "facets"),
        ({"q": "a", "hide_site": "[x"}, "not a site"),
        ({"q": "-kite"}, ""),
        ({"q": "a" * 4097}, "4,096"),
    ],
)
def test_a_bad_parameter_gets_a_reason(server, parameters, named):
    reply = server.get("/api/search", **parameters)
    assert reply.status == 400
    assert reply.json["error"] and named in reply.json["error"]


@pytest.mark.parametrize("path", ["/", "/api/search", "/api/suggest", "/directory", "/stored"])
@pytest.mark.parametrize("raw", ["%00", "%ff%fe", "%ed%a0%80", "%22(%3A", "%0d%0aX:%201", "%"])
def test_garbage_is_never_a_server_error(server, path, raw):
    query = "&".join(f"{name}={raw}" for name in ("q", "id", "find", "mark", "category"))
    assert server.get(f"{path}?{query}").status in (200, 400, 404)


def test_completions_in_both_forms(server):
    assert server.get("/api/suggest", q="lighth").json["suggestions"][0].startswith("lighthouse")
    typed, completions = server.get("/api/suggest", q="lighth", format="opensearch").json
    assert typed == "lighth" and completions
    assert server.get("/api/suggest", q="").json["suggestions"] == []


def test_a_takedown_needs_the_token_and_hides_the_page_everywhere(world, server):
    url = world.birds + "light.html"

    def delete(**headers):
        return server.get("/api/documents", method="DELETE", headers=headers, url=url).status

    assert delete() == delete(Authorization="Bearer wrong") == delete(Authorization="é") == 401
    assert server.get("/api/documents", url=url).json["title"] == "Lighthouses"
    assert delete(**ADMIN) == 200
    assert not server.found("lighthouse")
    assert server.get("/stored", id=url).status == 404
    assert server.get("/api/documents", url=url).status == 404
    assert server.post("/api/documents/restore", url=url).status == 401
    assert server.post("/api/documents/restore", headers=ADMIN, url=url).status == 200
    eventually(lambda: server.found("lighthouse") == [url])


def test_the_directory_lists_seeds_and_can_be_searched(world, server):
    def listing(words=""):
        categories = server.get("/api/directory", q=words).json["categories"]
        return {c["name"]: [site["url"] for site in c["sites"]] for c in categories}

    assert listing() == {"Nature": [world.birds], "Toys & games": [world.shop]}
    assert listing("CREMERIE raptor") == {"Nature": [world.birds]}
    server.get("/api/documents", method="DELETE", headers=ADMIN, url=world.shop)
    assert listing("sail") == {} and list(listing()) == ["Nature", "Toys & games"]
    server.post("/api/documents/restore", headers=ADMIN, url=world.shop)


def test_the_home_page_counts_a_hosts_pages_without_those_taken_down(world, server):
    def count():
        row = rf"<bdi>{re.escape(site_of(world.shop))}</bdi></td><td class=\"number\">(\d+)<"
        return int(re.search(row, server.get("/").text)[1])

    before = count()
    server.get("/api/documents", method="DELETE", headers=ADMIN, url=world.shop)
    assert count() == before - 1
    server.post("/api/documents/restore", headers=ADMIN, url=world.shop)


def test_health_and_metrics(server):
    def searches():
        families = text_string_to_metric_families(server.get("/metrics").text)
        samples = {sample.name: sample.value for family in families for sample in family.samples}
        assert samples["freshdex_index_documents"] == server.get("/healthz").json["documents"] > 30
        return samples["freshdex_search_seconds_count"]

    before = searches()
    server.found("kite")
    assert searches() == before + 1


def test_browsers_can_add_the_engine(server):
    description = ElementTree.fromstring(server.get("/opensearch.xml").text)
    templates = [url.get("template") for url in description.findall("{*}Url")]
    assert templates[0] == server.url + "/?q={searchTerms}"
    assert 'rel="search"' in server.get("/").text


def test_the_counts_leave_out_pages_that_are_taken_down(world, server):
    def counts():
        home = re.search(r"(\d+) pages to search", server.get("/").text)
        status = server.get("/status", headers=ADMIN).text
        shown = re.search(r"Pages to search\D+(\d+)", status)
        return {server.get("/healthz").json["documents"], int(home[1]), int(shown[1])}

    (before,) = counts()
    assert before == indexlib.read_corpus(world.data, ["id"]).num_rows
    shop = {"headers": ADMIN, "url": world.shop, "prefix": 1}
    assert server.get("/api/documents", method="DELETE", **shop).json["hidden"] == 6
    during = counts()
    server.post("/api/documents/restore", **shop)
    assert (during, counts()) == ({before - 6}, {before})


@pytest.mark.parametrize("path", ["/", "/api/search?q=kite", "/nowhere", "/static/base.css"])
def test_every_response_is_locked_down(server, path):
    headers = server.get(path, headers={"Origin": "https://other.test"}).headers
    assert "default-src 'none'" in headers["Content-Security-Policy"]
    assert "unsafe" not in headers["Content-Security-Policy"]
    assert headers["X-Content-Type-Options"] == "nosniff"
    assert "Access-Control-Allow-Origin" not in headers


def test_a_click_never_redirects_and_must_be_real(world, server):
    def click(document_id, **headers):
        return server.post("/api/click", headers=headers, q="kite", id=document_id, position=1)

    counted = click(world.shop)
    assert counted.status == 204 and "Location" not in counted.headers
    assert click("https://other.test/").status == 404
    assert click(world.shop, Origin="https://other.test").status == 403


def test_oversized_requests_are_refused(server):
    assert server.post("/preferences", form={"sites": "a" * 70_000}).status == 413
    address = urlsplit(server.url)
    with socket.create_connection((address.hostname, address.port), timeout=60) as connection:
        connection.sendall(b"GET / HTTP/1.1\r\nX: ".ljust(128 * 1024 + 1, b"a"))
        assert connection.recv(100).startswith(b"HTTP/1.1 400")
