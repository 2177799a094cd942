"""Clients that keep the server waiting lose their connections."""

import resource
import select
import socket
import threading
from contextlib import ExitStack, contextmanager, suppress
from itertools import count
from urllib.parse import urlsplit

import pytest
import uvicorn

from indexlib.server import connections
from indexlib.server.options import ServerOptions
from indexlib.server.running import _config, listen
from tests.support.serving import PATIENCE, eventually, running

REQUEST = b"GET / HTTP/1.1\r\nHost: localhost\r\n\r\n"


@contextmanager
def open_files_limit(soft):
    before = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (soft, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, before)


@pytest.mark.parametrize(("workers", "limit", "clients"), [(1, 1024, 1100), (2, 256, 600)])
def test_more_silent_clients_than_descriptors_stop_nobody(world, workers, limit, clients):
    with ExitStack() as stack:
        with open_files_limit(limit):
            words = "--data", world.data, "--deadline", 60, "--no-logs", "--workers", workers
            server = stack.enter_context(running("serve", *words))
        stack.enter_context(open_files_limit(2048))
        address, closed = ("127.0.0.1", urlsplit(server.url).port), select.poll()
        for _ in range(clients):
            closed.register(stack.enter_context(socket.create_connection(address)), select.POLLIN)
        assert server.get("/healthz").json["status"] == "ok"
        assert server.found("lighthouse") and server.get("/static/base.css").status == 200
        assert closed.poll(0)
        assert server.errors == ""


async def large_answer(scope, receive, send):
    if scope["type"] == "http":
        while (await receive()).get("more_body"):
            pass
        await send({"type": "http.response.start", "status": 200})
        await send({"type": "http.response.body", "body": bytes(16 << 20)})


@pytest.mark.parametrize(
    ("sent", "dripped"),
    [
        (b"", b""),
        (b"GET / HTTP/1.1\r\nX-Slow: ", b"a"),
        (b"POST / HTTP/1.1\r\nContent-Length: 1000000\r\n\r\n", b"a"),
        (REQUEST, b""),
        (REQUEST * 3, b""),
    ],
    ids=["silent", "slow head", "slow body", "never reads", "pipelines and never reads"],
)
def test_a_client_that_keeps_the_server_waiting_is_timed_out(monkeypatch, sent, dripped):
    monkeypatch.setattr(connections, "_SWEEP_SECONDS", 0.005)
    monkeypatch.setattr(connections, "monotonic", count().__next__)  # a second for each sweep
    config = _config(large_answer, ServerOptions("unused"))
    server = uvicorn.Server(config)
    with listen("127.0.0.1", 0) as listener:
        thread = threading.Thread(target=server.run, args=[[listener]])
        made = threading.Event()
        accept = connections.Connection.connection_made
        monkeypatch.setattr(
            connections.Connection, "connection_made", lambda *given: (accept(*given), made.set())
        )
        with socket.create_connection(listener.getsockname()) as client:
            client.sendall(sent)
            thread.start()

            def is_closed():
                with suppress(OSError):
                    client.sendall(dripped)
                return not server.server_state.connections

            try:
                assert made.wait(PATIENCE) and eventually(is_closed)
            finally:
                server.should_exit = True
                thread.join()
