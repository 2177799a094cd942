"""The server answers only to names that no other site's page can own."""

import socket

import pytest
from starlette.datastructures import Headers

from indexlib.errors import UsageError
from indexlib.server.hosts import AllowedHosts, host_pattern


def is_allowed(host, *configured):
    hosts = AllowedHosts(map(host_pattern, configured))
    return hosts.refusal(Headers({"host": host})) is None


@pytest.mark.parametrize(
    "host",
    ["localhost", "LOCALHOST.:80", "a.localhost", "127.0.0.1:8000", "10.0.0.5", "[::1]:80", ""],
)
def test_addresses_and_local_names_need_no_option(host):
    assert is_allowed(host)
    assert is_allowed(f"{socket.gethostname()}:8000")


@pytest.mark.parametrize(
    "host",
    [
        *("other.example", "localhost.other.example", "127.0.0.1.other.example", "notlocalhost"),
        *("localhost@other.example", "other.example/.localhost", "localhost, other.example", "[x"),
    ],
)
def test_other_names_are_refused(host):
    assert not is_allowed(host, "search.example")
    assert is_allowed(host, "*")


def test_names_are_configured_as_people_write_them():
    assert is_allowed("search.example:8443", "https://Search.example/find/")
    assert is_allowed("xn--bcher-kva.example", "bücher.example:80")
    assert is_allowed("a.b.example", "*.example") and not is_allowed("anexample", "*.example")
    with pytest.raises(UsageError, match="take names such as"):
        host_pattern("a*b")


@pytest.mark.parametrize("path", ["/", "/api/search", "/healthz", "/static/base.css", "/nowhere"])
@pytest.mark.parametrize("header", ["Host", "X-Forwarded-Host"])
def test_no_route_answers_to_another_name(server, path, header):
    reply = server.get(path, q="kite", headers={header: "other.example"})
    assert reply.status == 421
    assert "--allowed-hosts other.example" in reply.json["error"]
