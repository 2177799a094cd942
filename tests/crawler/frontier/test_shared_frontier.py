import logging
import random
import signal
import subprocess
import time
from contextlib import ExitStack, closing
from itertools import count

import pytest

from crawler.frontier.contract import (
    Count,
    Fate,
    FrontierAwayError,
    FrontierOptions,
    Release,
    Settlement,
    Step,
    Task,
)
from crawler.frontier.local import LocalFrontier
from crawler.frontier.shared import SharedFrontier
from indexlib.errors import FreshdexError, TooNewError, UsageError
from tests.support.frontier_contract import (
    FrontierContract,
    drain,
    take,
    take_when_ready,
    tasks,
    urls,
)
from tests.support.redis_server import RedisServer, free_port


@pytest.fixture
def connect(tmp_path):
    with ExitStack() as stack:

        def connect(url, settings=None, **options):
            settings = {"REDIS_URL": url, **(settings or {})}
            frontier = SharedFrontier.open(FrontierOptions(tmp_path, **options), settings)
            return stack.enter_context(closing(frontier))

        yield connect


@pytest.fixture
def open_frontier(running_server, client, connect):
    return lambda **options: connect(running_server.url, **options)


class TestContract(FrontierContract):
    pass


def test_random_steps_get_the_same_answers_as_from_the_embedded_frontier(open_frontier, tmp_path):
    def play(frontier):
        rng, held, answers = random.Random(7), [], []
        for _ in range(600):
            step = Step("w", take=100)
            some = [Task(f"http://h{n % 5}/{n}", n % 3) for n in rng.sample(range(400), 3)]
            step.adds, step.revisits, step.lookups = some[:1], some[1:2], [some[2].url]
            step.claims = [(rng.randrange(300), rng.getrandbits(64))]
            step.counts = [Count("c", rng.randint(-1, 1), rng.random() < 0.1)]
            for lease in rng.sample(held, min(len(held), 3)):
                held.remove(lease)
                step.releases.append(Release(lease, connections=rng.randint(1, 3)))
                record = rng.choice([None, rng.randbytes(4)])
                step.settlements.append(Settlement(lease, rng.choice(list(Fate)), record=record))
            reply = frontier.step(step)
            new = sorted(reply.leases, key=lambda lease: lease.task)
            held += new
            reply.leases = [lease[1:] for lease in new]
            answers.append(reply)
        return answers, dict(frontier.records()), frontier.status()[:4]

    with closing(LocalFrontier(FrontierOptions(tmp_path))) as local:
        assert play(open_frontier()) == play(local)


def test_seen_urls_and_fingerprints_stay_exact_and_small_as_they_grow(open_frontier, client):
    frontier, rng = open_frontier(), random.Random(1)
    known = [(f"http://a/{number}", b"") for number in range(20_000)]
    claims = [(rng.getrandbits(64), number) for number in range(20_000)]
    frontier.step(Step("w", known=known, claims=claims))
    asked = [f"http://a/{number}" for number in range(22_000)]
    reply = frontier.step(Step("w", lookups=asked, claims=[(content, 1) for content, _ in claims]))
    assert reply.seen == [True] * 20_000 + [False] * 2_000
    assert reply.owners == list(range(20_000))
    assert sum(client.memory_usage(key, samples=0) for key in client.scan_iter()) < 32 * 20_000


def test_a_huge_step_is_applied_in_order(open_frontier, monkeypatch):
    monkeypatch.setattr("crawler.frontier.shared.frontier._LONGEST_LIST", 3)
    frontier, known = open_frontier(), [("http://a/0", b"done")]
    (first,) = take(frontier, known=known, adds=tasks("a", 8))
    frontier.step(Step("w", settlements=[Settlement(first)]))
    assert [first.task.url, *drain(frontier)] == [task.url for task in tasks("a", 8)[1:]]


def test_hosts_with_many_connections_share_a_step(open_frontier):
    frontier = open_frontier()
    first = take(frontier, adds=tasks("a", 9) + tasks("b", 9))
    leases = take(frontier, count=6, releases=[Release(lease, connections=8) for lease in first])
    assert sorted(url[7] for url in urls(leases)) == list("aaabbb")


def test_named_crawls_keep_apart(open_frontier):
    news, docs = open_frontier(name="news"), open_frontier(name="news.docs")
    news.step(Step("w", adds=tasks("a", 2)))
    docs.step(Step("w", adds=tasks("a", 1)))
    news.forget()
    assert (drain(news), drain(docs)) == ([], ["http://a/0"])
    with pytest.raises(UsageError, match="may only have"):
        open_frontier(name="a*")


def test_reading_creates_nothing(open_frontier, client):
    frontier = open_frontier(read_only=True)
    assert frontier.status() == (0, 0, 0, 0, [], [])
    assert not frontier.has_seen("http://a/")
    assert client.keys() == []


def test_a_later_format_is_refused(open_frontier, client):
    client.hset("freshdex:web:meta", "format", 99)
    with pytest.raises(TooNewError, match="Upgrade"):
        open_frontier()


@pytest.mark.parametrize("command", [("RPUSH",), ("SADD",), ("ZADD", 1)])
def test_pushed_seeds_reach_one_worker(open_frontier, client, command):
    for seed in ["http://a/", '{"url": "http://b/"}', "[1]", b"\xff"]:
        client.execute_command(command[0], "web:start_urls", *command[1:], seed)
    frontier = open_frontier()
    assert frontier.step(Step("w")).seeds == []
    assert sorted(frontier.step(Step("w", take=1)).seeds) == ["[1]", "http://a/", "http://b/", "�"]
    other = frontier.step(Step("other", take=1))
    assert (other.seeds, other.leased) == ([], 4)
    assert frontier.step(Step("w")).leased == 0


def test_a_seed_outlives_a_lost_reply_and_a_dead_worker(open_frontier, client):
    client.rpush("news/seeds", "http://a/")
    settings = {"REDIS_START_URLS_KEY": "%(name)s/seeds"}
    frontier = open_frontier(name="news", lease_seconds=0.05, settings=settings)
    assert frontier.step(Step("w", take=1)).seeds == ["http://a/"]
    assert frontier.step(Step("w", take=1, holding=[])).seeds == ["http://a/"]
    time.sleep(0.1)
    assert frontier.step(Step("other", take=1)).seeds == ["http://a/"]


def test_a_restart_is_not_held_against_the_workers(tmp_path, connect):
    with RedisServer(tmp_path) as server:
        slow, quick = connect(server.url, lease_seconds=0.5), connect(server.url)
        (lease,) = take(slow, "slow", adds=tasks("a", 2))
        server.kill()
        with pytest.raises(FrontierAwayError, match=f"127.0.0.1:{server.port}"):
            take(quick)
        time.sleep(0.6)
        server.start()
        assert quick.step(Step("w", holding=[], take=1)).leased == 1
        slow.step(Step("slow", holding=[lease.token], settlements=[Settlement(lease)]))
        assert urls(take_when_ready(quick, "w")) == ["http://a/1"]


def test_after_losing_its_data_redis_starts_quietly_and_repeats_no_token(tmp_path, connect):
    with RedisServer(tmp_path, persistent=False) as server:
        frontier = connect(server.url)
        (before,) = take(frontier, adds=tasks("a", 1))
        server.kill()
        server.start()
        started = time.monotonic()
        with pytest.raises(FrontierAwayError, match="has lost the crawl"):
            take(frontier)
        frontier.step(Step("w", adds=tasks("a", 1)))
        (after,) = take_when_ready(frontier, "w")
        assert time.monotonic() - started > 1.9
        assert after.token > before.token


def test_a_step_that_timed_out_leaves_no_lease_behind(tmp_path, connect):
    with RedisServer(tmp_path) as server:
        frontier = connect(f"{server.url}?socket_timeout=1")
        frontier.step(Step("w", adds=tasks("a", 1)))
        server.process.send_signal(signal.SIGSTOP)
        with pytest.raises(FrontierAwayError):
            take(frontier)
        server.process.send_signal(signal.SIGCONT)
        reply = frontier.step(Step("w", holding=[]))
        assert (reply.queued, reply.leased) == (1, 0)


def test_a_full_redis_says_so_and_keeps_whole_steps(tmp_path, connect):
    with RedisServer(tmp_path, "--maxmemory", "3mb") as server:
        frontier = connect(server.url)
        with pytest.raises(FreshdexError, match="Raise its maxmemory"):
            for steps in count():
                frontier.step(Step("w", adds=tasks(f"h{steps}", 500)))
        assert frontier.status()[:2] == (500 * steps, 500 * steps)


def test_risky_configuration_is_warned_of(tmp_path, connect, open_frontier, caplog):
    caplog.set_level(logging.WARNING)
    open_frontier()
    assert not caplog.text
    with RedisServer(tmp_path, "--maxmemory-policy", "allkeys-lru", persistent=False) as server:
        connect(server.url)
    assert "persistence off" in caplog.text
    assert "may evict" in caplog.text


def test_no_error_shows_the_password(tmp_path, connect):
    with RedisServer(tmp_path, "--requirepass", "right/one") as server:
        at = f"127.0.0.1:{server.port}"
        assert connect(f"redis://:right%2Fone@{at}/2").status().seen == 0
        for url, says in [
            (f"redis://:hunter2@{at}", "refused the user name or password"),
            (f"redis://{at}?password=hunter2", "refused the user name or password"),
            (f"redis://{at}", "or needs one"),
            (f"redis://:hunter2@127.0.0.1:{free_port()}", "Check REDIS_URL"),
            (f"rediss://:hunter2@{at}?socket_timeout=0.3", "Check REDIS_URL"),
            (f"redis://:hunter2/x@{at}", "percent-encode"),
            (f"redis://:hunter2#x@{at}", "percent-encode"),
            (f"redis://:hunter2@{at}/crawl", "not a Redis address"),
            (f"http://:hunter2@{at}", "not a Redis address"),
            (f"redis://:hunter2@{at}?colour=red", "unknown option"),
            (f"redis://:right%2Fone@{at}/99", "out of range"),
        ]:
            with pytest.raises(FreshdexError, match=says) as caught:
                connect(url)
            assert "hunter2" not in str(caught.value)
            assert not isinstance(caught.value, FrontierAwayError)


def test_tls_is_verified(tmp_path, connect):
    key, certificate, port = tmp_path / "key.pem", tmp_path / "certificate.pem", free_port()
    request = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test"
    names = ["-addext", "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", certificate]
    subprocess.run([*request.split(), *names], check=True, capture_output=True)
    options = ["--tls-cert-file", certificate, "--tls-key-file", key, "--tls-auth-clients", "no"]
    with RedisServer(tmp_path, "--tls-port", str(port), *options):
        url = f"rediss://127.0.0.1:{port}"
        assert take(connect(f"{url}?ssl_ca_certs={certificate}"), adds=tasks("a", 1))
        trusting = {"REDIS_PARAMS": {"ssl_ca_certs": str(certificate)}}
        assert connect(url, trusting).status().seen == 1
        with pytest.raises(FreshdexError, match="certificate verify failed"):
            connect(url)
