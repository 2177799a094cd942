"""Signing in and out, and guesses at the admin token."""

import pytest

from indexlib.cli import main
from indexlib.server import rate_limit as guesses
from indexlib.server import sessions
from indexlib.server.rate_limit import FOR_ALL_UNKNOWN, FOR_EACH_CLIENT, LONGEST_WAIT, RateLimiter
from indexlib.server.sessions import Sessions
from tests.support.serving import ADMIN, TOKEN, fetch, running, served_here


def sign_in(url):
    reply = fetch(url + "/status/sign-in", "POST", form={"token": TOKEN})
    return {"Cookie": reply.headers["Set-Cookie"].partition(";")[0]}


@pytest.fixture
def stopped_clock(monkeypatch):
    monkeypatch.setattr(guesses, "monotonic", lambda: 1000.0)


def test_signing_out_ends_that_session_in_every_process_and_for_good(own_data, monkeypatch):
    monkeypatch.setenv("FRESHDEX_ALLOWED_HOSTS", "one.test, two.test")
    with running("serve", "--data", own_data, "--workers", 2) as server:
        ended, kept = sign_in(server.url), sign_in(server.url)
        assert server.get("/status", headers=ended | {"Host": "two.test"}).status == 200
        assert server.post("/status/sign-out", headers=ended).status == 303
        assert {server.get("/status", headers=ended).status for _ in range(10)} == {401}
    with served_here(own_data, admin_token=TOKEN) as (_, url):
        assert fetch(url + "/status", headers=ended).status == 401
        assert fetch(url + "/status", headers=kept).status == 200
    assert main(["check", "--data", str(own_data)]) == 0


def test_a_session_ends_with_its_time_or_its_token(tmp_path, monkeypatch):
    first = Sessions(tmp_path, b"first")
    cookie = first.start("admin")
    assert first.user(cookie) == "admin"
    assert cookie.partition(".")[2] not in next((tmp_path / "sessions").iterdir()).name
    assert Sessions(tmp_path, b"second").user(cookie) is None
    assert first.user("9" + cookie[1:]) is first.user("../index/current") is None
    later = sessions.time.time() + sessions.SESSION_SECONDS + 2
    monkeypatch.setattr(sessions.time, "time", lambda: later)
    assert first.user(cookie) is None
    first.start("admin")
    assert len(list((tmp_path / "sessions").iterdir())) == 1


def test_a_short_token_is_refused_at_the_start(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("FRESHDEX_ADMIN_TOKEN", "fifteen-letters")
    assert main(["serve", "--data", str(tmp_path), "--port", "0"]) == 2
    errors = capsys.readouterr().err
    assert "openssl rand" in errors and "fifteen-letters" not in errors


def test_processes_share_a_clients_turns(tmp_path, monkeypatch, stopped_clock):
    workers = [RateLimiter(str(tmp_path / "guesses")) for _ in range(2)]
    waits = [workers[n % 2].reserve(1) for n in range(300)]
    assert waits[:7] == [0] * FOR_EACH_CLIENT.burst + [0.5, 1.0]
    assert max(filter(None, waits)) == LONGEST_WAIT and waits.count(None) == 275
    # Refused attempts cost nobody a turn.
    monkeypatch.setattr(guesses, "monotonic", lambda: 1000.5 + LONGEST_WAIT)
    assert workers[0].reserve(1) == 0


def test_many_addresses_are_slowed_together_but_not_the_operators(stopped_clock):
    limiter = RateLimiter()
    for _ in range(100):
        assert limiter.reserve(0) == 0
        limiter.record_success(0)
    waits = [limiter.reserve(client) for client in range(1, 301)]
    assert sum(wait is not None and wait < 0.01 for wait in waits) == FOR_ALL_UNKNOWN.burst
    assert waits[-1] is None
    assert limiter.reserve(0) == 0


def test_every_way_to_try_a_token_is_limited(own_data, monkeypatch, stopped_clock):
    monkeypatch.setattr(guesses, "LONGEST_WAIT", 0)
    with served_here(own_data, admin_token=TOKEN) as (_, url):
        session = sign_in(url)

        def attempts(token):
            bearer = {"Authorization": f"Bearer {token}"}
            return [
                fetch(url + "/status/sign-in", "POST", form={"token": token}).status,
                fetch(url + "/status", headers=bearer).status,
                fetch(url + "/api/documents", "DELETE", bearer, url="x").status,
                fetch(url + "/api/documents/restore", "POST", bearer, url="x").status,
            ]

        assert attempts("guess") + attempts("guess") == [401] * 5 + [429] * 3
        assert attempts(TOKEN) == [429] * 4
        assert fetch(url + "/status", headers=session).status == 200
        assert fetch(url + "/status", headers=ADMIN | {"X-Forwarded-For": "10.0.0.1"}).status == 200
        assert fetch(url + "/api/search", q="kite").status == 200
