"""Servers with their own options and data."""

import socket
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from indexlib.cli import main
from indexlib.clicks.tables import CLICKS, QUERIES, read_log
from tests.support.serving import ADMIN, add_documents, eventually, fetch, running


def test_without_an_index_it_says_so_and_then_takes_one_up(tmp_path):
    with running("serve", "--data", tmp_path, "--no-logs", token=None) as server:
        assert "freshdex build" in server.get("/").text
        assert server.get("/healthz").json["status"] == "waiting"
        assert "no index" in server.errors
        refused = server.get("/api/search", q="kite")
        assert refused.status == 503 and refused.headers["Retry-After"]

        add_documents(tmp_path, [{"id": "one", "text": "a kite"}])
        assert server.found("kite") == ["one"]
        assert "ping=" not in server.get("/", q="kite").text
        for headers in ({}, {"Authorization": "Bearer "}, ADMIN):
            assert server.get("/status", headers=headers).status == 401
            assert server.get("/api/documents", method="DELETE", headers=headers).status == 401
        assert server.post("/status/sign-in", form={"token": ""}).status == 401
    assert server.process.returncode == 0
    assert not (tmp_path / "logs").exists()


def test_version_swaps_under_load_fail_no_request_in_any_worker(own_data):
    done = threading.Event()

    def keep_asking(server):
        replies = []
        while not done.wait(0.005):
            replies.append(server.get("/api/search", q="kite", exact_total=1))
        return replies

    with (
        running("serve", "--data", own_data, "--workers", 2, "--deadline", 60) as server,
        ThreadPoolExecutor() as pool,
    ):
        first = server.get("/healthz").json["version"]
        askers = [pool.submit(keep_asking, server) for _ in range(4)]
        try:
            for name in ("alpha", "beta", "gamma"):
                add_documents(own_data, [{"id": name, "text": f"kite {name}"}])
                eventually(lambda name=name: server.found(name))
        finally:
            done.set()
        replies = [reply for asker in askers for reply in asker.result()]
        counted = server.get("/metrics").text.split("freshdex_search_seconds_count ")[1].split()[0]
    assert {reply.status for reply in replies} == {200}
    assert len({reply.json["version"] for reply in replies}) > 1
    assert all(reply.json["total"] == 30 + reply.json["version"] - first for reply in replies)
    assert float(counted) == len(read_log(own_data, QUERIES)) > len(replies)


def test_behind_a_proxy_under_a_prefix_with_cors(own_data):
    friend = {"Origin": "https://friend.test"}
    options = ["--prefix", "find/", "--cors", friend["Origin"], "--allowed-hosts", "example.test"]
    with running("serve", "--data", own_data, *options) as server:
        root = server.url.removesuffix("/find")
        for base in (
            root,
            server.url,
        ):  # as a proxy that strips the prefix asks, and one that won't
            page = fetch(base + "/", q="kite").text
            for attribute in ("href", "src", "action", "ping"):
                assert page.count(f' {attribute}="/') == page.count(f' {attribute}="/find/') > 0
            assert fetch(base + "/static/base.css").status == 200
            assert fetch(base + "/api/search").json["error"]

        proxied = {"Host": "example.test", "X-Forwarded-Proto": "https"}
        assert (
            "https://example.test/find/?q=" in server.get("/opensearch.xml", headers=proxied).text
        )
        saved = server.post("/preferences", form={"language": "de"}, headers=proxied)
        assert saved.headers["Location"].startswith("/find/")
        assert "Path=/find;" in saved.headers["Set-Cookie"]
        assert "Secure" in saved.headers["Set-Cookie"]

        def allowed(headers):
            reply = server.get("/api/search", q="kite", headers=headers)
            return reply.headers["Access-Control-Allow-Origin"]

        assert allowed(friend) == friend["Origin"]
        assert allowed({"Origin": "https://other.test"}) is None


def test_many_clients_lift_a_page_and_one_cannot(own_data):
    def click(url, clients):
        logged = len(read_log(own_data, CLICKS))
        for client in clients:
            forwarded = {"X-Forwarded-For": client}
            server.post("/api/click", headers=forwarded, q="kite", id=url, position=6)
        eventually(lambda: len(read_log(own_data, CLICKS)) == logged + len(clients))
        assert main(["build", "--data", str(own_data)]) == 0

    with running("serve", "--data", own_data, "--deadline", 60) as server:
        before = server.get("/api/search", q="kite").json
        sixth = before["hits"][5]["id"]
        click(sixth, [f"2001:db8:0:{n}::1" for n in range(40)])
        assert server.get("/api/search", q="kite").json["hits"] == before["hits"]

        click(sixth, [f"192.0.2.{n}" for n in range(40)])
        eventually(lambda: server.get("/healthz").json["version"] > before["version"])
        assert server.found("kite").index(sixth) < 5

        server.found("Unfindable")
        eventually(lambda: server.get("/status", headers=ADMIN).text.count(">unfindable<") == 2)
    logs = str([read_log(own_data, kind).to_pylist() for kind in (CLICKS, QUERIES)])
    assert "192.0.2" not in logs and "2001:db8" not in logs


@pytest.mark.parametrize(
    "words",
    [
        ["--port", "70000"],
        ["--workers", "0"],
        ["--deadline", "nan"],
        ["--prefix", "/a b"],
        ["--prefix", "/../x"],
        ["--cors", "example.org"],
        ["--allowed-hosts", "a*b"],
        ["--workers", "2", "--cluster", "local:2"],
    ],
)
def test_wrong_options_are_named(words, capsys):
    assert main(["serve", *words]) == 2
    assert words[0] in capsys.readouterr().err


def test_a_port_that_was_asked_for_and_is_busy(capsys):
    with socket.create_server(("127.0.0.1", 0)) as busy:
        assert main(["serve", "--port", str(busy.getsockname()[1])]) == 1
    assert "in use; choose another with --port" in capsys.readouterr().err
